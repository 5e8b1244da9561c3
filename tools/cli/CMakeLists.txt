enc8_header_library(cli11 include)
enc8_tool_library(enc8_cli
  check_command.cc check_detector.cc command_flags.cc comparisons.cc conversion_flags.cc detect_command.cc drawings.cc
  file_watch_${ENC8_SYSTEM}.cc head_commands.cc input_flags.cc model_commands.cc program.cc run_commands.cc
  samples.cc span_commands.cc text_lines.cc verdicts.cc)
set_source_files_properties(program.cc PROPERTIES COMPILE_DEFINITIONS ENC8_VERSION="${PROJECT_VERSION}")
target_compile_options(enc8_cli PRIVATE -O1)  # nothing here is hot, and CLI11 is slow to optimize
target_link_libraries(enc8_cli PUBLIC enc8_convert enc8_engine enc8_reference PRIVATE enc8_cli11)

add_executable(enc8_tool main_${ENC8_SYSTEM}.cc)
set_target_properties(enc8_tool PROPERTIES OUTPUT_NAME enc8)
enc8_warnings(enc8_tool)
target_link_libraries(enc8_tool PRIVATE enc8_cli)
if(MINGW)
  target_link_options(enc8_tool PRIVATE -municode -static)  # wmain, and none of MinGW's DLLs
endif()
