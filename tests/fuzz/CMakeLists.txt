# libFuzzer programs, one for each parser of our own. As tests, they replay their corpus.

add_custom_target(fuzzers)

# enc8_fuzzer(<name> <libraries>... [CORPUS <folder>]). The corpus is corpus/<name> by default.
function(enc8_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" CORPUS "")
  if(NOT fuzzer_CORPUS)
    set(fuzzer_CORPUS ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
  endif()
  add_executable(fuzz_${name} ${name}.cc)
  enc8_warnings(fuzz_${name})
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzz_${name} PRIVATE ${fuzzer_UNPARSED_ARGUMENTS})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} -runs=0 ${fuzzer_CORPUS})
endfunction()

enc8_fuzzer(model enc8_text enc8_schema)
enc8_fuzzer(npy enc8_io)
enc8_fuzzer(picture enc8_picture CORPUS ${PROJECT_SOURCE_DIR}/tests/data/images)
enc8_fuzzer(safetensors enc8_checkpoint)
enc8_fuzzer(tokenizer enc8_text enc8_schema)
enc8_fuzzer(torch enc8_checkpoint)
