#pragma once

// The dot products of simd/dot.h in plain C++, where a vector holds one quad.

#include "kernels/plain/quad.h"
#include "kernels/simd/cells.h"
#include "kernels/simd/vectors.h"

namespace enc8::detail::ENC8_TARGET {

inline constexpr size_t kStripRows = 4;
inline constexpr size_t kTileVectors = 1;
inline constexpr bool kSignedWeights = false;
inline constexpr bool kPairedSteps = false;
inline constexpr bool kNarrowSums = false;

template <Product>
inline constexpr uint8_t kRowBias = 0;
HWY_INLINE Ints cancel_bias(Rows<const float>, size_t) { return hn::Zero(kI32); }

template <Product kProduct, size_t kVectors>
class Strip {
 public:
  HWY_INLINE explicit Strip(const Ints (&starts)[kVectors]) {
    ENC8_UNROLL
    for (int32_t& sum : sums_) sum = starts[0].raw;
  }

  HWY_INLINE void add(const Cells& rows, const Ints (&columns)[2][kVectors]) {
    using Byte = std::conditional_t<kProduct == Product::kScores, int8_t, uint8_t>;
    ENC8_UNROLL
    for (size_t step = 0; step < 2; ++step) {
      const Quad column(reinterpret_cast<const Byte*>(&columns[step][0]));
      const int8_t* cell = rows.first + step * rows.step_stride;
      ENC8_UNROLL
      for (size_t row = 0; row < kStripRows; ++row)
        sums_[row] = column.add_dot(Quad(cell + 4 * row), sums_[row]);
    }
  }

  HWY_INLINE Ints sums(size_t row, size_t) const { return hn::Set(kI32, sums_[row]); }

 private:
  static_assert(kVectors == 1);
  int32_t sums_[kStripRows];
};

// sums[j] += the sum over n of values[n] * byte j of rows[n].
HWY_INLINE void add_weighted_rows(Ints* sums, const uint8_t* values, const Ints (&rows)[4]) {
  ENC8_UNROLL
  for (size_t i = 0; i < 16; ++i)
    sums[i % 4].raw += values[i / 4] * static_cast<int8_t>(rows[i / 4].raw >> i % 4 * 8);
}

}  // namespace enc8::detail::ENC8_TARGET
