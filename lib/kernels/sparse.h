#pragma once

// The product of one mostly-zero row with int8 weights. Its int32 sums are those of the dense product.

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/sizes.h"
#include "kernels/gemm.h"

namespace enc8::detail {

// One row of weights per input, so that a zero input costs nothing. All three arrays are 64-byte aligned and
// padded with zeros to `stride` outputs.
//
// Kernels widen a vector of weights into four vectors of sums, of which the jth gets bytes 4j..4j+3 of each
// 16. So each 64 outputs are stored as a 4 x 4 matrix of quads, transposed. Every vector of sums then holds
// consecutive outputs, whatever its width.
struct SparseMatrix {
  static constexpr size_t stride_for(size_t outputs) { return round_up(outputs, 64); }

  // The first output in the jth vector of sums, for the vector of weights that starts at `column`.
  static constexpr size_t output_of(size_t column, size_t j) {
    return column / 64 * 64 + 16 * j + column % 64 / 4;
  }

  std::span<const uint8_t> bytes(size_t inputs) const {
    return {reinterpret_cast<const uint8_t*>(weights), weights ? inputs * stride : 0};
  }

  const int8_t* weights = nullptr;
  const float* scales = nullptr;
  const float* bias = nullptr;
  size_t stride = 0;
};

struct SparseRow {
  static constexpr size_t kGroup = 4;

  const uint16_t* indices = nullptr;
  const uint8_t* values = nullptr;
  size_t count = 0;  // whole groups, at least one, filled up with zero values
  float scale = 0;
};

struct SparseKernel {
  void (*multiply)(const SparseRow& row, const SparseMatrix& matrix, float* padded_out) = nullptr;
  int top = 127;  // the largest value that cannot saturate it
  // At least 4, so that a row's list of nonzeros fits in the space of its bytes.
  size_t sparsity = 4;  // it beats the dense product where at most one input in this many is not zero
};

// Fills matrix.inputs rows of SparseMatrix::stride_for(matrix.outputs) weights.
void pack_sparse(const PlainMatrix& matrix, int8_t* weights);

}  // namespace enc8::detail
