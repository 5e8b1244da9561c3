#include "kernels/convolution.h"

#include "kernels/targets.h"

namespace enc8::detail {

const ConvolutionKernels& convolution_kernels([[maybe_unused]] const RowKernels& rows) {
#ifdef __x86_64__
  if (&rows == &avx512::kRows) return avx512::kConvolution;
  if (&rows == &avx2::kRows) return avx2::kConvolution;
#endif
  return baseline::kConvolution;
}

}  // namespace enc8::detail
