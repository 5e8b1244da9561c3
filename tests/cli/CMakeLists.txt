enc8_test(cli SOURCES program_test.cc LIBRARIES enc8_test_support enc8_cli)
