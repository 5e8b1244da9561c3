#pragma once

// What the files under simd/ and dense/ define. Each is compiled once per target, into that target's
// namespace.

#include "kernels/attention.h"
#include "kernels/convolution.h"
#include "kernels/gemm.h"
#include "kernels/rows.h"
#include "kernels/seven_bits.h"
#include "kernels/sparse.h"
#include "kernels/verify.h"

#define ENC8_DECLARE_TARGET(target)                                                          \
  namespace target {                                                                         \
  extern const GemmKernel kGemm, kSevenBitGemm;                                              \
  extern const seven_bits::WeightKernels kSevenBitWeights;                                   \
  extern const AttentionKernel kAttention;                                                   \
  extern const ConvolutionKernels kConvolution;                                              \
  extern const RowKernels kRows;                                                             \
  extern const VerifyKernels kVerify;                                                        \
  MeasureRows measure_norms;                                                                 \
  RoundRows round_paired;                                                                    \
  void multiply_sparse(const SparseRow& row, const SparseMatrix& matrix, float* padded_out); \
  }

namespace enc8::detail {

ENC8_DECLARE_TARGET(baseline)  // SSE2, whose dense products are XNNPACK's; or NEON; or plain C++
ENC8_DECLARE_TARGET(plain)     // for tests, where the baseline is not plain C++
ENC8_DECLARE_TARGET(avx2)
ENC8_DECLARE_TARGET(avx_vnni)  // shares the row kernels of avx2
ENC8_DECLARE_TARGET(avx512)
ENC8_DECLARE_TARGET(avx512_vnni)  // shares the row kernels of avx512
ENC8_DECLARE_TARGET(neon_dot)     // attention and the sparse product
ENC8_DECLARE_TARGET(neon_i8mm)    // attention and the dense product

// Does the job if it can do so faster than tiles would, and says whether it has. It takes the spare memory of
// prepared operands.
namespace avx2 {
bool multiply_in_runs(const GemmJob& job);
}

}  // namespace enc8::detail
