enc8_fetch(utf8proc)

enc8_tool_library(enc8_io
  escape.cc json.cc json_value.cc names.cc mapped_file.cc npy.cc npy_header.cc output_file.cc
  text_file.cc ${enc8_utf8proc_SOURCE_DIR}/utf8proc.c
  ${ENC8_SYSTEM}/mapped_file.cc ${ENC8_SYSTEM}/output_file.cc ${ENC8_SYSTEM}/system.cc ${ENC8_SYSTEM}/temporary_file.cc)
if(WIN32)
  target_sources(enc8_io PRIVATE windows/console.cc windows/handle.cc windows/utf8_paths.cc)
  set(do_in _ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_)  # utf8_paths.cc says why
  set_source_files_properties(windows/utf8_paths.cc PROPERTIES COMPILE_DEFINITIONS ENC8_PATH_DECODER="__wrap_${do_in}")
  target_link_options(enc8_io INTERFACE LINKER:--wrap=${do_in},--undefined=__wrap_${do_in})
endif()
target_include_directories(enc8_io SYSTEM PRIVATE ${enc8_utf8proc_SOURCE_DIR})
target_include_directories(enc8_io PRIVATE ${PROJECT_SOURCE_DIR}/lib)  # the runtime's own code counts the cores
target_compile_definitions(enc8_io PRIVATE UTF8PROC_STATIC)
target_link_libraries(enc8_io PUBLIC enc8_json)
