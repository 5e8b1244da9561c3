// Holds rows to the contract in seven_bits.h.

#include <algorithm>
#include <cmath>

#include "kernels/seven_bits.h"
#include "kernels/simd/quantize.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

using seven_bits::kBlock;

struct Extent {
  float peak;             // the largest magnitude; NaN or inf if there is one
  float largest_squares;  // of any group
};

// Each lane's index modulo 4 is that of the inputs that it has summed. Afterwards it holds its group's total.
HWY_INLINE Floats sum_groups(Floats squares) {
  squares += hn::Reverse2(kF32, squares);
#if HWY_MAX_BYTES >= 32
  squares += hn::SwapAdjacentBlocks(squares);
#endif
#if HWY_MAX_BYTES >= 64
  squares += hn::ConcatLowerUpper(kF32, squares, squares);
#endif
  return squares;
}

// Magnitudes are compared as integers, which put NaN beyond inf where a float maximum would drop it.
template <bool kRectify>
HWY_INLINE Extent extent_of(const float* x, size_t length) {
  constexpr size_t kChains = 4;  // independent sums, to hide their latency
  Ints peaks[2] = {hn::Zero(kI32), hn::Zero(kI32)};
  const auto add_square = [&](Floats v, size_t chain, Floats& squares) HWY_ATTR {
    if (kRectify) v = hn::BitCast(kF32, hn::Max(hn::BitCast(kI32, v), hn::Zero(kI32)));
    peaks[chain % 2] = hn::Max(peaks[chain % 2], hn::BitCast(kI32, kRectify ? v : hn::Abs(v)));
    squares = hn::MulAdd(v, v, squares);
  };

  Floats largest = splat(0);
  for (; length >= kBlock; length -= kBlock, x += kBlock) {
    Floats squares[kChains] = {splat(0), splat(0), splat(0), splat(0)};
    ENC8_UNROLL
    for (size_t v = 0; v < kBlock / kLanes; ++v) add_square(load(x + v * kLanes), v, squares[v % kChains]);
    largest = hn::Max(largest, sum_groups((squares[0] + squares[1]) + (squares[2] + squares[3])));
  }
  if (length > 0) {
    Floats squares = splat(0);
    for (size_t i = 0; i < length; i += kLanes) {
      add_square(hn::IfThenElseZero(hn::FirstN(kF32, length - i), load(x + i)), 0, squares);
    }
    largest = hn::Max(largest, sum_groups(squares));
  }
  return {largest_as_float(hn::Max(peaks[0], peaks[1])), hn::ReduceMax(kF32, largest)};
}

// The least scale that meets both bounds, or 0 for a row that is not finite.
HWY_INLINE float scale_for(const Extent& extent, bool rectify) {
  constexpr float kLeastScale = 1e-32f;  // keeps the reciprocal finite for a row of zeros
  constexpr float kPerNorm = 1 / seven_bits::kNormBeforeRounding;
  if (!std::isfinite(extent.peak)) return 0;
  // Where squares could overflow or vanish, the norm of 64 values is still at most 8 times their peak.
  const bool squares_hold = extent.peak > 0x1p-50f && extent.peak < 0x1p60f;
  const float for_norm =
      squares_hold ? std::sqrt(extent.largest_squares) * kPerNorm : extent.peak * (8 * kPerNorm);
  return std::max({extent.peak * (rectify ? 1.0f / 127 : 1.0f / 63), for_norm, kLeastScale});
}

RowScale measure(const float* x, size_t length, bool rectify) {
  const Extent extent = rectify ? extent_of<true>(x, length) : extent_of<false>(x, length);
  return {seven_bits::zero_point(rectify), scale_for(extent, rectify)};
}

void round(const float* x, size_t length, RowScale scale, uint8_t* out) {
  const float factor = scale.finite() ? 1 / scale.scale : 0;
  if (scale.zero_point == seven_bits::zero_point(true)) {
    write_bytes<true>(kU8, x, length, factor, 0, out);
  } else {
    write_bytes<false>(kU8, x, length, factor, static_cast<float>(scale.zero_point), out);
  }
}

}  // namespace

const seven_bits::RowQuantizer kSevenBitRows = {measure, round};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
