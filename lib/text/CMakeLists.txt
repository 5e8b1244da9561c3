enc8_header_library(utf8proc .)
target_compile_definitions(enc8_utf8proc INTERFACE UTF8PROC_STATIC)
file(STRINGS ${enc8_utf8proc_SOURCE_DIR}/utf8proc.h declarations REGEX "^UTF8PROC_DLLEXPORT")
string(REGEX MATCHALL "utf8proc_[A-Za-z0-9_]+[[(]" exported "${declarations}")
string(REGEX REPLACE "[[(]" "" exported "${exported}")
enc8_rename(enc8_utf8proc INTERFACE ${exported})

set(tokenizer
  byte_pairs.cc composer.cc decode.cc decomposer.cc encode.cc lexicon.cc locator.cc normalizer.cc rewriter.cc
  splitter.cc string_list.cc table.cc token_stream.cc tokenizer.cc unicode.cc unigram.cc word.cc word_piece.cc
  ../c/tokenizer.cc)
add_library(enc8_text_core OBJECT ${tokenizer}
  text_batch.cc text_session.cc answers.cc entities.cc prompts.cc windows.cc ../c/text_session.cc
  ${enc8_utf8proc_SOURCE_DIR}/utf8proc.c)
enc8_runtime_code(enc8_text_core)
set_source_files_properties(${enc8_utf8proc_SOURCE_DIR}/utf8proc.c PROPERTIES COMPILE_OPTIONS -w)
target_link_libraries(enc8_text_core PRIVATE enc8_schema enc8_utf8proc)

enc8_static_library(enc8_text enc8_text_core)
add_library(enc8::text ALIAS enc8_text)
set_target_properties(enc8_text PROPERTIES EXPORT_NAME text)
target_link_libraries(enc8_text INTERFACE enc8)
