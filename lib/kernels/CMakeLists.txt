# The kernels. Sets kernel_parts, the object libraries that hold them, in the parent directory.

include(${PROJECT_SOURCE_DIR}/cmake/xnnpack.cmake)
enc8_header_library(highway .)
enc8_header_library(xxhash .)

add_library(enc8_kernels OBJECT convolution.cc dense/tiles.cc gemm.cc kernel_set.cc pack.cc sparse.cc xnnpack.cc)
enc8_runtime_code(enc8_kernels)
target_link_libraries(enc8_kernels PRIVATE enc8_xnnpack)
set_source_files_properties(xnnpack.cc PROPERTIES COMPILE_OPTIONS -O2)  # -O3 makes 27 KB of one repacking loop
set(parts enc8_kernels enc8_xnnpack)

# Compiles vector kernels into the namespace `name`, for one of Highway's targets; see targets.h. `dot` is 1
# where the CPU has an instruction for dot products of four bytes.
macro(enc8_kernel_target name highway_target dot)
  add_library(enc8_${name} OBJECT ${ARGN})
  enc8_runtime_code(enc8_${name})
  target_link_libraries(enc8_${name} PRIVATE enc8_highway enc8_xxhash)
  # Tiles must stay in registers, in any build type. On ARM, GCC's early scheduling would push them out.
  target_compile_options(enc8_${name} PRIVATE -O2 $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
  target_compile_definitions(enc8_${name} PRIVATE ENC8_TARGET=${name} ENC8_DOT=${dot} NDEBUG HWY_IS_DEBUG_BUILD=0
    HWY_BASELINE_TARGETS=${highway_target} HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES)
  # Highway's inline functions get a namespace for each target, or code for a later CPU could stand in for an earlier's.
  target_compile_definitions(enc8_${name} PRIVATE hwy=hwy_for_enc8_${name})
  list(APPEND parts enc8_${name})
endmacro()

set(on_dot_products simd/attention.cc simd/sparse.cc)
set(verify simd/verify.cc dense/seven_bit_weights.cc)
set(portable ${on_dot_products} simd/rows.cc simd/convolution.cc ${verify})
set(plain ${on_dot_products} simd/rows.cc simd/convolution.cc simd/verify.cc dense/plain.cc plain/seven_bit_weights.cc)
set(x86 ${on_dot_products} dense/x86.cc)
set(x86_without_vnni ${x86} dense/x86_narrow.cc dense/seven_bit_rows.cc simd/rows.cc simd/convolution.cc)
if(ENC8_ARCHITECTURE STREQUAL "x86_64")
  enc8_kernel_target(baseline HWY_SSE2 0 ${portable})
  enc8_kernel_target(avx2 HWY_AVX2 0 ${x86_without_vnni} ${verify} dense/avx2_runs.cc)
  enc8_kernel_target(avx_vnni HWY_AVX2 1 ${x86})
  enc8_kernel_target(avx512 HWY_AVX3 0 ${x86_without_vnni})
  enc8_kernel_target(avx512_vnni HWY_AVX3 1 ${x86} dense/x86_winograd.cc)
  # The compiler would compute pairs of addresses in vector registers. That work queues behind a tile's products, and
  # so delays the next tile's loads.
  foreach(name kernels baseline avx2 avx_vnni avx512 avx512_vnni)
    target_compile_options(enc8_${name} PRIVATE -fno-tree-slp-vectorize)
  endforeach()
elseif(ENC8_ARCHITECTURE STREQUAL "plain")
  enc8_kernel_target(baseline HWY_SCALAR 0 ${plain})
  set_source_files_properties(simd/verify.cc plain/seven_bit_weights.cc PROPERTIES COMPILE_OPTIONS -Os)
else()
  enc8_kernel_target(baseline HWY_NEON_WITHOUT_AES 0 ${portable} dense/neon.cc dense/seven_bit_rows.cc)
  enc8_kernel_target(neon_dot HWY_NEON_WITHOUT_AES 1 ${on_dot_products})
endif()
if(ENC8_ARCHITECTURE STREQUAL "aarch64")
  enc8_kernel_target(neon_i8mm HWY_NEON_WITHOUT_AES 1 simd/attention.cc dense/neon_i8mm.cc)
  # -march prevails over a toolchain's -mcpu, and only -w keeps GCC from remarking on the difference.
  target_compile_options(enc8_neon_dot PRIVATE -march=armv8.2-a+dotprod $<$<CXX_COMPILER_ID:GNU>:-w>)
  target_compile_options(enc8_neon_i8mm PRIVATE -march=armv8.2-a+dotprod+i8mm $<$<CXX_COMPILER_ID:GNU>:-w>)
endif()

set(kernel_parts ${parts} PARENT_SCOPE)

if(ENC8_TESTS AND NOT ENC8_ARCHITECTURE STREQUAL "plain")  # no part of the library
  enc8_kernel_target(plain HWY_SCALAR 0 ${plain})
endif()
