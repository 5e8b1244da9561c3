enc8_test(convert SOURCES checkpoints_test.cc LIBRARIES enc8_test_support)
