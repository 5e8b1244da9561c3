include(${PROJECT_SOURCE_DIR}/cmake/sealed_library.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/xnnpack.cmake)
enc8_header_library(highway .)
enc8_header_library(xxhash .)

add_library(enc8_core OBJECT
  base/fail.cc base/shape.cc
  c/checks.cc c/runtime.cc c/translate.cc
  memory/arena.cc
  model/checksum.cc model/meaning.cc model/model.cc
  kernels/isa.cc kernels/kernel_set.cc kernels/sparse.cc kernels/xnnpack.cc
  encoder/arguments.cc encoder/attention.cc encoder/batch.cc encoder/block.cc encoder/encoder.cc
  encoder/feed_forward.cc encoder/heads.cc encoder/input_stages.cc encoder/masks.cc encoder/network.cc
  encoder/positions.cc encoder/stack.cc encoder/stopwatch.cc encoder/thread_pool.cc encoder/workspace.cc)
enc8_runtime_code(enc8_core)
target_link_libraries(enc8_core PRIVATE enc8_schema enc8_xnnpack enc8_xxhash)
set(parts enc8_core enc8_xnnpack enc8_pthreadpool)

# Compiles vector kernels into the namespace `name`, for one of Highway's targets; see kernels/targets.h.
macro(enc8_kernel_target name highway_target vnni)
  add_library(enc8_${name} OBJECT ${ARGN})
  enc8_runtime_code(enc8_${name})
  target_link_libraries(enc8_${name} PRIVATE enc8_highway)
  target_compile_options(enc8_${name} PRIVATE -O2)  # in any build type: tiles must stay in registers
  target_compile_definitions(enc8_${name} PRIVATE ENC8_TARGET=${name} ENC8_VNNI=${vnni} NDEBUG HWY_IS_DEBUG_BUILD=0
    HWY_BASELINE_TARGETS=${highway_target} HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES)
  list(APPEND parts enc8_${name})
endmacro()

set(portable kernels/simd/rows.cc kernels/simd/sparse.cc kernels/simd/attention.cc)
set(x86 kernels/x86/gemm.cc kernels/x86/sparse.cc kernels/x86/attention.cc)
if(ENC8_ARCHITECTURE STREQUAL "x86_64")
  enc8_kernel_target(baseline HWY_SSE2 0 ${portable})
  enc8_kernel_target(avx2 HWY_AVX2 0 ${x86} kernels/simd/rows.cc)
  enc8_kernel_target(avx_vnni HWY_AVX2 1 ${x86})
  enc8_kernel_target(avx512 HWY_AVX3 0 ${x86} kernels/simd/rows.cc)
  enc8_kernel_target(avx512_vnni HWY_AVX3 1 ${x86})
else()
  enc8_kernel_target(baseline HWY_NEON_WITHOUT_AES 0 ${portable})
endif()

enc8_sealed_library(enc8 ${parts})
add_library(enc8::enc8 ALIAS enc8)
target_include_directories(enc8 INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(enc8 INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)  # a C project knows no such feature
target_link_libraries(enc8 INTERFACE m -pthread)
target_link_options(enc8 INTERFACE LINKER:--gc-sections)

if(ENC8_TEXT)
  add_subdirectory(text)
endif()
