// The sparse product for SSE2 and NEON. Two products of values up to 127 fit in int16 before they are
// widened.

#include "kernels/sparse.h"

#include "kernels/simd/vectors.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

static_assert(kVectorBytes == 16);

// sums[0..3] += a * first[0..15] + b * second[0..15]
HWY_INLINE void add_pair(int8_t a, const int8_t* first, int8_t b, const int8_t* second, Ints* sums) {
  const auto u = hn::Load(kI8, first), v = hn::Load(kI8, second);
#if HWY_ARCH_ARM  // Highway has no widening multiply-add of bytes
  const int16x8_t low =
      vmlal_s8(vmull_s8(vget_low_s8(u.raw), vdup_n_s8(a)), vget_low_s8(v.raw), vdup_n_s8(b));
  const int16x8_t high =
      vmlal_s8(vmull_s8(vget_high_s8(u.raw), vdup_n_s8(a)), vget_high_s8(v.raw), vdup_n_s8(b));
  sums[0] = Ints(vaddw_s16(sums[0].raw, vget_low_s16(low)));
  sums[1] = Ints(vaddw_s16(sums[1].raw, vget_high_s16(low)));
  sums[2] = Ints(vaddw_s16(sums[2].raw, vget_low_s16(high)));
  sums[3] = Ints(vaddw_s16(sums[3].raw, vget_high_s16(high)));
#else
  const auto wide_a = hn::Set(kI16, a), wide_b = hn::Set(kI16, b);
  const auto low = hn::PromoteLowerTo(kI16, u) * wide_a + hn::PromoteLowerTo(kI16, v) * wide_b;
  const auto high = hn::PromoteUpperTo(kI16, u) * wide_a + hn::PromoteUpperTo(kI16, v) * wide_b;
  sums[0] += hn::PromoteLowerTo(kI32, low);
  sums[1] += hn::PromoteUpperTo(kI32, low);
  sums[2] += hn::PromoteLowerTo(kI32, high);
  sums[3] += hn::PromoteUpperTo(kI32, high);
#endif
}

}  // namespace

void multiply_sparse(const SparseRow& row, const SparseMatrix& matrix, float* out) {
  constexpr size_t kVectors = HWY_ARCH_ARM_A64 ? 4 : 2;  // of weights; their sums take half the registers
  for (size_t column = 0; column < matrix.stride; column += kVectors * kVectorBytes) {
    const Rows<const int8_t> weights = {matrix.weights + column, matrix.stride};
    Ints sums[4 * kVectors];
    ENC8_UNROLL
    for (size_t v = 0; v < 4 * kVectors; ++v) sums[v] = hn::Zero(kI32);
    for (size_t i = 0; i < row.count; i += 2) {
      ENC8_UNROLL
      for (size_t j = 0; j < kVectors; ++j) {
        add_pair(static_cast<int8_t>(row.values[i]), weights[row.indices[i]] + j * kVectorBytes,
                 static_cast<int8_t>(row.values[i + 1]), weights[row.indices[i + 1]] + j * kVectorBytes,
                 sums + 4 * j);
      }
    }
    ENC8_UNROLL
    for (size_t j = 0; j < 4 * kVectors; ++j) {
      const size_t at = SparseMatrix::output_of(column + j / 4 * kVectorBytes, j % 4);
      store(dequantize_sums(sums[j], row.scale, matrix.scales + at, matrix.bias + at), out + at);
    }
  }
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
