#include "kernels/convolution.h"

#include "kernels/architecture.h"
#include "kernels/targets.h"

namespace enc8::detail {

const ConvolutionKernels& convolution_kernels([[maybe_unused]] const RowKernels& rows) {
  if constexpr (kX86) {
    if (&rows == &avx512::kRows) return avx512::kConvolution;
    if (&rows == &avx2::kRows) return avx2::kConvolution;
  }
  return baseline::kConvolution;
}

}  // namespace enc8::detail
