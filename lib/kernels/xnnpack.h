#pragma once

// XNNPACK's own choice of dense kernel for each ISA. Every build has each one's layout, so that it can size
// an arena for another machine; `multiply` is null in those of other architectures.

#include "enc8/isa.h"
#include "kernels/gemm.h"

namespace enc8::detail::xnnpack {

extern const GemmKernel kScalar, kSse2, kSse41, kNeonDot;

// On 64-bit ARM, kNeonDot runs one of these two, as suits the core that it is on. They give the same bits.
extern const GemmKernel kNeonDotOutOfOrder, kNeonDotCortexA55;

// The one that our own kernel replaces, on AVX2 and later, plain NEON and i8mm; for other ISAs, none. Only
// tests and benchmarks link these.
GemmKernel replaced_on(Isa isa);

}  // namespace enc8::detail::xnnpack
