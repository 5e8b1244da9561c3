# Other ways to run the test programs. Like the tests of packaging and of the examples, they need more than a
# compiler, so only `ctest -C Extended` sees them; the presets choose among them by label.

add_test(NAME threads CONFIGURATIONS Extended COMMAND test_encoder [threads])

# Runs the tests on one of qemu's CPUs, where they assert that `isa` is the best and is what ran. Further
# arguments name more tests.
function(enc8_test_on_cpu cpu isa)
  foreach(test kernels encoder model detr ${ARGN})
    add_test(NAME ${test}@${cpu} CONFIGURATIONS Extended COMMAND ${emulator} $<TARGET_FILE:test_${test}>)
    set_tests_properties(${test}@${cpu} PROPERTIES LABELS each-cpu
      ENVIRONMENT "QEMU_CPU=${cpu}${cpu_options};ENC8_EXPECT_ISA=${isa};ENC8_DEMO_DIR=${ENC8_DEMO_DIR}")
  endforeach()
  # These take their model, and the results to agree with, from a native run: FP32 is too slow to emulate.
  set_tests_properties(detr@${cpu} PROPERTIES LABELS detr-on-each-cpu FIXTURES_REQUIRED detr_weights)
endfunction()

set(emulator ${CMAKE_CROSSCOMPILING_EMULATOR})
if(ENC8_ARCHITECTURE STREQUAL "x86_64")
  set(emulator qemu-x86_64)
  set(cpu_options ,check=off)  # or each new thread prints the features that qemu lacks
  enc8_test_on_cpu(Nehalem sse4.1)
  enc8_test_on_cpu(Haswell avx2)
elseif(emulator AND ENC8_ARCHITECTURE STREQUAL "aarch64")
  enc8_test_on_cpu(cortex-a53 neon detector)
  enc8_test_on_cpu(cortex-a76 neon-dot)
  enc8_test_on_cpu(max neon-i8mm detector)
elseif(emulator)
  enc8_test_on_cpu(cortex-a7 neon detector)
endif()
