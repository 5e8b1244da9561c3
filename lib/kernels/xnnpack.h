#pragma once

// XNNPACK's own choice of dense kernel for each ISA. Every build has each one's layout, so that it can size
// an arena for another machine; `multiply` is null in those of other architectures.

#include "enc8/isa.h"
#include "kernels/gemm.h"

namespace enc8::detail::xnnpack {

extern const GemmKernel kScalar, kSse2, kSse41, kNeon, kNeonDot, kNeonI8mm;

// The one that our own kernel replaces, on AVX2 and later. Only tests and benchmarks link these.
GemmKernel replaced_on(Isa isa);

}  // namespace enc8::detail::xnnpack
