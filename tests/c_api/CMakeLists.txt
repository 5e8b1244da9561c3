enc8_test(c_api SOURCES calls_test.cc images_test.cc misuse_test.cc LIBRARIES enc8_test_support)
