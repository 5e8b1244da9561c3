enc8_test(io SOURCES array_test.cc file_test.cc text_test.cc LIBRARIES enc8_io)
