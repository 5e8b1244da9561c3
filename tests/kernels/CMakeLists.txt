enc8_test(kernels SOURCES attention_test.cc products_test.cc rows_test.cc seven_bits_test.cc
          LIBRARIES enc8_test_support enc8_isa_test)
target_compile_options(test_kernels PRIVATE -O1)  # its plain references run under emulation
