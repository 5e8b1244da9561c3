#include "kernels/sparse.h"

#include <algorithm>
#include <array>

namespace enc8::detail {
namespace {

// Kernels widen a vector of weights into four vectors of sums, and vector j gets bytes 4j..4j+3 of each
// 16-byte lane. Storing the outputs in the inverse order makes the sums come out in order.
size_t place_of(size_t output, size_t vector_bytes) {
  const size_t within = output % vector_bytes;
  const size_t sums = within / (vector_bytes / 4);
  const size_t lane = within % (vector_bytes / 4) / 4;
  return output - within + lane * 16 + sums * 4 + within % 4;
}

}  // namespace

void pack_sparse(const SparseKernel& kernel, const PlainMatrix& matrix, int8_t* weights) {
  constexpr size_t kSide = 64;  // a square of cache lines at a time
  const size_t stride = SparseMatrix::stride_for(matrix.outputs);
  std::array<size_t, kSide> places;
  for (size_t i = 0; i < kSide; ++i) places[i] = place_of(i, kernel.vector_bytes);

  for (size_t input = 0; input < matrix.inputs; input += kSide) {
    const size_t inputs = std::min(kSide, matrix.inputs - input);
    int8_t* rows = weights + input * stride;
    std::fill_n(rows, inputs * stride, int8_t{0});
    for (size_t output = 0; output < matrix.outputs; ++output) {
      const int8_t* from = matrix.weights + output * matrix.inputs + input;
      int8_t* to = rows + output / kSide * kSide + places[output % kSide];
      for (size_t i = 0; i < inputs; ++i) to[i * stride] = from[i];
    }
  }
}

}  // namespace enc8::detail
