enc8_test(cli
  SOURCES arrays_test.cc check_test.cc classify_test.cc detect_test.cc files_test.cc program.cc texts_test.cc
          usage_test.cc
  LIBRARIES enc8_test_support enc8_cli)
