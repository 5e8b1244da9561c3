// The sparse product for AVX2 and later: four rows of weights are interleaved on the fly into dot products.

#include "kernels/sparse.h"

#include "kernels/targets.h"
#include "kernels/x86/dot.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

template <size_t kVectors>
void multiply_columns(const SparseRow& row, const SparseMatrix& matrix, size_t column, float* out) {
  const Rows<const int8_t> weights = {matrix.weights + column, matrix.stride};
  Ints sums[4 * kVectors];
  ENC8_UNROLL
  for (size_t v = 0; v < 4 * kVectors; ++v) sums[v] = hn::Zero(kI32);

  size_t i = 0;
  do {
    const Ints values = splat_quad(row.values + i);

    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      const auto input = [&](size_t n) HWY_ATTR {
        return hn::Load(kI8, weights[row.indices[i + n]] + v * kVectorBytes);
      };
      const auto a = input(0), b = input(1), c = input(2), d = input(3);
      const auto ab_low = hn::ZipLower(kI16, a, b), ab_high = hn::ZipUpper(kI16, a, b);
      const auto cd_low = hn::ZipLower(kI16, c, d), cd_high = hn::ZipUpper(kI16, c, d);
      add_dot(sums[4 * v], values, hn::ZipLower(kI32, ab_low, cd_low));
      add_dot(sums[4 * v + 1], values, hn::ZipUpper(kI32, ab_low, cd_low));
      add_dot(sums[4 * v + 2], values, hn::ZipLower(kI32, ab_high, cd_high));
      add_dot(sums[4 * v + 3], values, hn::ZipUpper(kI32, ab_high, cd_high));
    }
  } while ((i += SparseRow::kGroup) < row.count);

  ENC8_UNROLL
  for (size_t v = 0; v < 4 * kVectors; ++v) {
    const size_t at = SparseMatrix::output_of(column + v / 4 * kVectorBytes, v % 4);
    store(dequantize_sums(sums[v], row.scale, matrix.scales + at, matrix.bias + at), out + at);
  }
}

}  // namespace

void multiply_sparse(const SparseRow& row, const SparseMatrix& matrix, float* out) {
  constexpr size_t kWide = kAvx512 ? 4 : 2;  // vectors of weights whose sums take half the registers
  size_t column = 0;
  for (; column + kWide * kVectorBytes <= matrix.stride; column += kWide * kVectorBytes) {
    multiply_columns<kWide>(row, matrix, column, out);
  }
  for (; column < matrix.stride; column += kVectorBytes) multiply_columns<1>(row, matrix, column, out);
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
