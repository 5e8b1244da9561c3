enc8_test(cli
  SOURCES arrays_test.cc check_test.cc classify_test.cc detect_test.cc files_test.cc program.cc spans_test.cc texts_test.cc
          usage_test.cc ${ENC8_SYSTEM}_test.cc
  LIBRARIES enc8_test_support enc8_cli)
if(WIN32)  # there, a test starts the program itself, which lies beside it
  add_dependencies(test_cli enc8_tool)
endif()
