enc8_fetch(utf8proc)

enc8_tool_library(enc8_io
  escape.cc json.cc json_value.cc names.cc mapped_file.cc npy.cc npy_header.cc output_file.cc
  temporary_file.cc text_file.cc ${enc8_utf8proc_SOURCE_DIR}/utf8proc.c)
target_include_directories(enc8_io SYSTEM PRIVATE ${enc8_utf8proc_SOURCE_DIR})
target_compile_definitions(enc8_io PRIVATE UTF8PROC_STATIC)
target_link_libraries(enc8_io PUBLIC enc8_json)
