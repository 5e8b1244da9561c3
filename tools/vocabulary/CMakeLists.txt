enc8_tool_library(enc8_vocabulary added_tokens.cc pack.cc padding.cc pipeline.cc vocabulary.cc)
# Added tokens are normalized by the tokenizer's own code.
target_include_directories(enc8_vocabulary PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(enc8_vocabulary PUBLIC enc8_checkpoint enc8_io enc8_json PRIVATE enc8_text)
