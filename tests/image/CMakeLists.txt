enc8_test(image SOURCES processor_test.cc resize_test.cc LIBRARIES enc8_test_support enc8_zlib)
