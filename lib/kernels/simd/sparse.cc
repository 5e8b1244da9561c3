// The sparse product for every target. It takes the weights of four inputs at a time.

#include "kernels/sparse.h"

#include "kernels/simd/dot.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

// With one lane, a vector of weights is one quad of the 16 bytes that output_of speaks of.
constexpr size_t first_output(size_t column, size_t j) {
  if (ENC8_ONE_LANE) return SparseMatrix::output_of(column / 16 * 16, column % 16 / 4) + j;
  return SparseMatrix::output_of(column, j);
}

template <size_t kVectors>
HWY_INLINE void multiply_columns(const SparseRow& row, const SparseMatrix& matrix, size_t column,
                                 float* out) {
  const Rows<const int8_t> weights = {matrix.weights + column, matrix.stride};
  Ints sums[4 * kVectors];
  ENC8_UNROLL
  for (size_t v = 0; v < 4 * kVectors; ++v) sums[v] = hn::Zero(kI32);

  size_t i = 0;
  do {
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      const auto input = [&](size_t n) HWY_ATTR {
        return opaque(load_quads(weights[row.indices[i + n]] + v * kVectorBytes));  // or GCC loads it twice
      };
      add_weighted_rows(sums + 4 * v, row.values + i, {input(0), input(1), input(2), input(3)});
    }
  } while ((i += SparseRow::kGroup) < row.count);

  const float scale = row.scale;
  const float* const scales = matrix.scales;
  const float* const bias = matrix.bias;
  ENC8_UNROLL
  for (size_t v = 0; v < 4 * kVectors; ++v) {
    const size_t at = first_output(column + v / 4 * kVectorBytes, v % 4);
    store(dequantize_sums(sums[v], scale, load(scales + at), load(bias + at)), out + at);
  }
}

}  // namespace

void multiply_sparse(const SparseRow& row, const SparseMatrix& matrix, float* out) {
  constexpr size_t kWide = kRegisters / 8;  // vectors of weights whose sums take half the registers
  size_t column = 0;
  for (; column + kWide * kVectorBytes <= matrix.stride; column += kWide * kVectorBytes) {
    multiply_columns<kWide>(row, matrix, column, out);
  }
  if constexpr (kWide * kVectorBytes > 64) {
    for (; column < matrix.stride; column += kVectorBytes) multiply_columns<1>(row, matrix, column, out);
  }
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
