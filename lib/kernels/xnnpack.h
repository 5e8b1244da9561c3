#pragma once

#include "enc8/isa.h"
#include "kernels/gemm.h"

namespace enc8::detail {

// XNNPACK's own choice of micro-kernel for an ISA that we run on XNNPACK.
GemmKernel xnnpack_gemm(Isa isa);

// The same for AVX2 and later, where our kernels replace them. Only tests and benchmarks link these.
GemmKernel xnnpack_avx_gemm(Isa isa);

}  // namespace enc8::detail
