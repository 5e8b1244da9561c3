# An object library of what the runtime takes from XNNPACK, unmodified but for the names of its functions.

enc8_fetch(xnnpack)
enc8_fetch(pthreadpool)  # XNNPACK's headers include its header; none of its code is used

add_library(enc8_xnnpack OBJECT)
target_include_directories(enc8_xnnpack SYSTEM PUBLIC
  ${enc8_xnnpack_SOURCE_DIR}/include ${enc8_xnnpack_SOURCE_DIR}/src ${enc8_pthreadpool_SOURCE_DIR}/include)
target_compile_definitions(enc8_xnnpack PUBLIC XNN_LOG_LEVEL=0 PRIVATE NDEBUG)
target_compile_options(enc8_xnnpack PRIVATE -O2 -w)
set_target_properties(enc8_xnnpack PROPERTIES C_VISIBILITY_PRESET hidden)

# The micro-kernels that lib/kernels/xnnpack.cc names, each with its instruction set's flags.
function(enc8_microkernel tile isa)
  set(file ${enc8_xnnpack_SOURCE_DIR}/src/qd8-f32-qc8w-gemm/gen/qd8-f32-qc8w-gemm-${tile}-minmax-${isa})
  if(isa MATCHES "^asm-")  # the C compiler assembles it, so that an app's project need not enable ASM
    string(APPEND file .S)
    list(APPEND ARGN -xassembler-with-cpp)
  else()
    string(APPEND file .c)
  endif()
  target_sources(enc8_xnnpack PRIVATE ${file})
  string(REPLACE - _ name xnn_qd8_f32_qc8w_gemm_minmax_ukernel_${tile}__${isa})
  enc8_rename(enc8_xnnpack PUBLIC ${name})
  set_source_files_properties(${file} PROPERTIES LANGUAGE C COMPILE_OPTIONS "${ARGN}")
endfunction()

enc8_microkernel(4x4 scalar)
if(ENC8_ARCHITECTURE STREQUAL "x86_64")
  set(avx2 -mavx2 -mfma -mf16c)
  set(avx512 ${avx2} -mavx512f -mavx512cd -mavx512bw -mavx512dq -mavx512vl)
  enc8_microkernel(4x4c8 sse2-ld64)
  enc8_microkernel(4x4c8 sse41-ld64 -msse4.1)
  enc8_microkernel(4x8c8 avx2 ${avx2})
  enc8_microkernel(5x8c8 avxvnni-prfm ${avx2} -mavxvnni)
  enc8_microkernel(8x16c8 avx512skx-prfm ${avx512})
  enc8_microkernel(10x16c8 avx512vnni-prfm ${avx512} -mavx512vnni)
elseif(NOT ENC8_ARCHITECTURE STREQUAL "plain")
  enc8_microkernel(2x8c2s4 neon-mlal)
endif()
if(ENC8_ARCHITECTURE STREQUAL "aarch64")
  # -march prevails over a toolchain's -mcpu, and -w above keeps GCC from remarking on the difference.
  # GNU's assembler is the exception: it follows -mcpu unless it is given an -march of its own.
  set(dot_assembly -march=armv8.2-a+dotprod)
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    list(APPEND dot_assembly -Wa,-march=armv8.2-a+dotprod)
  endif()
  enc8_microkernel(4x16c4 asm-aarch64-neondot-ld128 ${dot_assembly})
  enc8_microkernel(4x16c4 asm-aarch64-neondot-cortex-a55 ${dot_assembly})
  enc8_microkernel(4x16c8 neoni8mm -march=armv8.2-a+i8mm)
elseif(ENC8_ARCHITECTURE STREQUAL "armv7")
  enc8_microkernel(4x8c4 neondot -march=armv8.2-a+dotprod -mfpu=neon-fp-armv8)
endif()
