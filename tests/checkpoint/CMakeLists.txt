enc8_test(checkpoint SOURCES folder_test.cc limits_test.cc read_test.cc LIBRARIES enc8_checkpoint)
