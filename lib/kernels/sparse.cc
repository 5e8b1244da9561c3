#include "kernels/sparse.h"

#include <algorithm>

namespace enc8::detail {

void pack_sparse(const PlainMatrix& matrix, int8_t* weights) {
  constexpr size_t kSide = 64;  // a square of cache lines at a time
  const size_t stride = SparseMatrix::stride_for(matrix.outputs);
  for (size_t input = 0; input < matrix.inputs; input += kSide) {
    const size_t inputs = std::min(kSide, matrix.inputs - input);
    int8_t* rows = weights + input * stride;
    std::fill_n(rows, inputs * stride, int8_t{0});
    for (size_t output = 0; output < matrix.outputs; ++output) {
      const size_t quad = output % 64 / 4;
      const int8_t* from = matrix.weights + output * matrix.inputs + input;
      int8_t* to = rows + output / 64 * 64 + (quad % 4 * 4 + quad / 4) * 4 + output % 4;
      for (size_t i = 0; i < inputs; ++i) to[i * stride] = from[i];
    }
  }
}

}  // namespace enc8::detail
