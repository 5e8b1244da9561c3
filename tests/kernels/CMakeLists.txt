enc8_test(kernels SOURCES attention_test.cc products_test.cc rows_test.cc seven_bits_test.cc
          LIBRARIES enc8_test_support enc8_isa_test)
if(ENC8_ARCHITECTURE STREQUAL "x86_64")
  target_sources(test_kernels PRIVATE avx2_runs_test.cc)
endif()
target_compile_options(test_kernels PRIVATE -O1)  # its plain references run under emulation
target_link_libraries(test_kernels PRIVATE $<TARGET_NAME_IF_EXISTS:enc8_plain>)
