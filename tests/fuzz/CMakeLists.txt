# libFuzzer programs, one for each parser of our own. As tests, they replay their corpus.

add_custom_target(fuzzers)

function(enc8_fuzzer name)
  add_executable(fuzz_${name} ${name}.cc)
  enc8_warnings(fuzz_${name})
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} -runs=0 ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
endfunction()

enc8_fuzzer(model enc8_text enc8_schema)
enc8_fuzzer(npy enc8_io)
enc8_fuzzer(safetensors enc8_checkpoint)
enc8_fuzzer(tokenizer enc8_text enc8_schema)
enc8_fuzzer(torch enc8_checkpoint)
