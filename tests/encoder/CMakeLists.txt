enc8_test(encoder
  SOURCES arguments_test.cc few_tokens_test.cc in_place_test.cc memory_test.cc promises_test.cc properties_test.cc
          pytorch_test.cc threads_test.cc
  LIBRARIES enc8_test_support enc8_isa_test)
if(NOT WIN32)
  target_sources(test_encoder PRIVATE posix_test.cc)
endif()

if(NOT WIN32 AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  enc8_test(footprint SOURCES footprint_test.cc LIBRARIES enc8_test_support)
endif()

enc8_test(detr SOURCES detr_test.cc other_machine_test.cc LIBRARIES enc8_test_support)
set_tests_properties(detr PROPERTIES FIXTURES_REQUIRED detr_weights ENVIRONMENT ENC8_DEMO_DIR=${ENC8_DEMO_DIR})

enc8_test(minilm SOURCES minilm_test.cc LIBRARIES enc8_test_support)
set_tests_properties(minilm PROPERTIES FIXTURES_REQUIRED minilm_weights ENVIRONMENT ENC8_DEMO_DIR=${ENC8_DEMO_DIR})

# This test passes when its target does not compile.
add_library(temporary_pool OBJECT EXCLUDE_FROM_ALL temporary_pool.cc)
target_link_libraries(temporary_pool PRIVATE enc8)
add_test(NAME temporary_pool COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target temporary_pool)
set_tests_properties(temporary_pool PROPERTIES PASS_REGULAR_EXPRESSION "keep this result in a variable")
