enc8_tool_library(enc8_vocabulary
  added_tokens.cc dictionary.cc merges.cc pack.cc pack_pieces.cc padding.cc pieces.cc pipeline.cc rules.cc stages.cc
  tokenizer_class.cc vocabulary.cc)
target_compile_options(enc8_vocabulary PRIVATE -O1)  # it mostly reads settings
# The tokenizer's settings are the runtime's, whose own code normalizes added tokens.
target_include_directories(enc8_vocabulary PUBLIC ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(enc8_vocabulary PUBLIC enc8_checkpoint enc8_io enc8_json PRIVATE enc8_text)
