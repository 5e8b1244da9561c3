add_library(enc8_test_support STATIC detectors.cc models.cc)
enc8_warnings(enc8_test_support)
target_compile_options(enc8_test_support PRIVATE -O0)
target_link_libraries(enc8_test_support PUBLIC enc8_catch2 enc8_convert enc8_reference enc8_text)

add_library(enc8_isa_test OBJECT isa_test.cc)
enc8_warnings(enc8_isa_test)
target_compile_options(enc8_isa_test PRIVATE -O0)
target_link_libraries(enc8_isa_test PRIVATE enc8_test_support)
