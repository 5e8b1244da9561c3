enc8_header_library(utf8proc .)
target_compile_definitions(enc8_utf8proc INTERFACE UTF8PROC_STATIC)

add_library(enc8_text STATIC encode.cc lexicon.cc normalizer.cc table.cc token_stream.cc tokenizer.cc unicode.cc
                             ${enc8_utf8proc_SOURCE_DIR}/utf8proc.c)
enc8_runtime_code(enc8_text)
set_source_files_properties(${enc8_utf8proc_SOURCE_DIR}/utf8proc.c PROPERTIES COMPILE_OPTIONS -w)
target_link_libraries(enc8_text PUBLIC enc8 PRIVATE enc8_schema enc8_utf8proc)
