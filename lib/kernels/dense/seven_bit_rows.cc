// Holds rows to the contract in seven_bits.h.

#include <algorithm>

#include "kernels/seven_bits.h"
#include "kernels/simd/quantize.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

using seven_bits::kBlock;

// Leaves the largest magnitude in some lane of `peak`, and the largest sum of a group's squares in some lane
// of `largest`. Magnitudes are compared as integers, which put NaN beyond inf where a float maximum would
// drop it.
template <bool kRectify>
HWY_INLINE void find_extent(const float* x, size_t length, Ints& peak, Ints& largest) {
  const auto magnitude = [](Floats v) HWY_ATTR {
    return kRectify ? hn::Max(bits_of(v), hn::Zero(kI32)) : bits_of(hn::Abs(v));
  };
  Ints highest = hn::Zero(kI32);
  Floats most = splat(0);
  for (size_t i = 0; i < length; i += kBlock) {
    Floats squares[4] = {splat(0), splat(0), splat(0), splat(0)};
    read_padded(x + i, std::min(kBlock, length - i), [&](const Floats(&four)[4]) HWY_ATTR {
      highest = largest_key(highest, four, magnitude);
      ENC8_UNROLL
      for (size_t n = 0; n < 4; ++n) {
        const Floats v = hn::BitCast(kF32, magnitude(four[n]));
        squares[n] = hn::MulAdd(v, v, squares[n]);
      }
    });
    most = hn::Max(most, sum_halves((squares[0] + squares[1]) + (squares[2] + squares[3])));
  }
  peak = highest;
  largest = bits_of(most);
}

// The least scales that meet both bounds.
HWY_INLINE Floats scales_for(Floats peaks, Floats largest_squares, const Rounding& rounding) {
  // Where squares could overflow or vanish, the norm of 64 values is still at most 8 times their peak.
  const auto squares_hold = hn::And(peaks > splat(0x1p-50f), peaks < splat(0x1p60f));
  const Floats per_norm = splat(1 / seven_bits::kNormBeforeRounding);
  const Floats for_norms =
      hn::IfThenElse(squares_hold, hn::Sqrt(largest_squares) * per_norm, peaks * (splat(8) * per_norm));
  const Floats for_peaks = (peaks + splat(kLeastRange)) * splat(1 / static_cast<float>(rounding.steps));
  return hn::IfThenElse(for_norms > for_peaks, for_norms, for_peaks);  // which keeps NaN
}

}  // namespace

void measure_norms(Rows<const float> x, size_t count, size_t length, const Rounding& rounding,
                   RowMeasures& measures) {
  for (size_t first = 0; first < count; first += kLanes) {
    const size_t rows = std::min(kLanes, count - first);
    Ints peak_lanes[kLanes], square_lanes[kLanes];
    size_t row = 0;
    do {
      if (rounding.range == Rounding::Range::kRectified) {
        find_extent<true>(x[first + row], length, peak_lanes[row], square_lanes[row]);
      } else {
        find_extent<false>(x[first + row], length, peak_lanes[row], square_lanes[row]);
      }
    } while (++row < rows);
    const Floats scales = scales_for(row_maxima(peak_lanes, rows), row_maxima(square_lanes, rows), rounding);
    set_measures(scales, splat(0), rounding, first, measures);
  }
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
