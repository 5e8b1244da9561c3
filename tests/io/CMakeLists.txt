enc8_test(io SOURCES array_test.cc file_test.cc text_test.cc ${ENC8_SYSTEM}_test.cc LIBRARIES enc8_io)
