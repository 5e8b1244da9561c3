enc8_test(image SOURCES resize_test.cc LIBRARIES enc8 enc8_io enc8_zlib)
target_include_directories(test_image PRIVATE ${PROJECT_SOURCE_DIR}/lib)
