enc8_test(text SOURCES encode_test.cc long_words_test.cc table_test.cc tokens_test.cc unicode_test.cc vocabulary_test.cc
               LIBRARIES enc8_convert enc8_text)
target_include_directories(test_text PRIVATE ${PROJECT_SOURCE_DIR}/lib)

enc8_test(text_session SOURCES c_calls_test.cc session_test.cc spans_test.cc LIBRARIES enc8_test_support)
