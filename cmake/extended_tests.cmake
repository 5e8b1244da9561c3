# Other ways to run the test programs. Like the tests of packaging and of the examples, they need more than a
# compiler, so only `ctest -C Extended` sees them; the presets choose among them by label.

foreach(test encoder detector)
  add_test(NAME threads_${test} CONFIGURATIONS Extended COMMAND test_${test} [threads])
endforeach()

# Runs test_detr, with any further arguments, against the model and the results of a native run: FP32 is too slow to
# emulate.
function(enc8_test_against_native name environment)
  add_test(NAME detr@${name} CONFIGURATIONS Extended COMMAND ${emulator} $<TARGET_FILE:test_detr> ${ARGN})
  set_tests_properties(detr@${name} PROPERTIES LABELS detr-on-each-cpu FIXTURES_REQUIRED detr_weights
    ENVIRONMENT "${environment};ENC8_DEMO_DIR=${ENC8_DEMO_DIR}")
endfunction()

# enc8_test_on_cpu(<cpu> <isa> [EVERY_ISA] [TESTS <more tests>...]) runs tests on one of qemu's CPUs, where they assert
# that `isa` is the best and is what ran. Its lesser ISAs run only on request, as another CPU has them too.
function(enc8_test_on_cpu cpu isa)
  cmake_parse_arguments(PARSE_ARGV 2 on EVERY_ISA "" TESTS)
  set(environment QEMU_CPU=${cpu}${cpu_options} ENC8_EXPECT_ISA=${isa})
  if(NOT on_EVERY_ISA)
    list(APPEND environment ENC8_BEST_ISA_ONLY=1)
  endif()
  foreach(test kernels encoder model ${on_TESTS})
    add_test(NAME ${test}@${cpu} CONFIGURATIONS Extended COMMAND ${emulator} $<TARGET_FILE:test_${test}> ${cases})
    set_tests_properties(${test}@${cpu} PROPERTIES LABELS each-cpu ENVIRONMENT "${environment}")
  endforeach()
  enc8_test_against_native(${cpu} "${environment}" ${detr_cases})
endfunction()

set(emulator ${CMAKE_CROSSCOMPILING_EMULATOR})
if(WIN32)
  enc8_test_against_native(windows "WINEPREFIX=$ENV{WINEPREFIX};WINEDEBUG=-all")
elseif(ENC8_ARCHITECTURE STREQUAL "x86_64")
  set(emulator qemu-x86_64)
  set(cpu_options ,check=off)  # or each new thread prints the features that qemu lacks
  # The native run has tested these ISAs. What is left to find is an instruction that the CPU lacks.
  set(cases ~[threads])
  set(detr_cases ~DETR*)
  enc8_test_on_cpu(Nehalem sse4.1)
  enc8_test_on_cpu(Haswell avx2)
elseif(emulator AND ENC8_ARCHITECTURE STREQUAL "aarch64")
  enc8_test_on_cpu(cortex-a53 neon EVERY_ISA TESTS detector)
  enc8_test_on_cpu(cortex-a76 neon-dot TESTS detector)
  enc8_test_on_cpu(max neon-i8mm TESTS detector)
elseif(emulator)
  enc8_test_on_cpu(cortex-a7 neon EVERY_ISA TESTS detector)
endif()
