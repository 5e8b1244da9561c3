enc8_test(model SOURCES damage_test.cc format_test.cc LIBRARIES enc8_test_support enc8_isa_test)
