#pragma once

// Floats to bytes and back. Extremes are taken on the floats' bits as integers: these order like the floats,
// but put NaN beyond inf where a float maximum would drop it.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/rows.h"
#include "kernels/simd/shuffles.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// Keeps the reciprocal of a scale finite for a row of zeros.
inline constexpr float kLeastRange = 1e-30f;

HWY_INLINE Ints bits_of(Floats v) { return hn::BitCast(kI32, v); }

inline float magnitude(const float* x, size_t length) {
  const auto bits = [=](size_t i, auto lanes) HWY_ATTR { return bits_of(hn::Abs(lanes.load(x + i))); };
  return std::bit_cast<float>(hn::ReduceMax(kI32, fold_along(length, hn::Zero(kI32), Larger(), bits)));
}

// Lane r gets the largest of all lanes of rows[r], whose bits are those of a float that is not negative.
HWY_NOINLINE inline Floats row_maxima(const Ints* rows, size_t count) {
  return hn::BitCast(kF32, fold_lanes(rows, count, Larger()));
}

// Completes the measures of a vector of rows. `depths` is how far each row's range starts below zero.
HWY_INLINE void set_measures(Floats scales, Floats depths, const Rounding& rounding, size_t first,
                             RowMeasures& measures) {
  const auto finite = hn::IsFinite(scales);
  const Floats factors = splat(1) / scales, rounder = splat(0x1.8p23f);
  const Floats below = hn::IfThenElseZero(finite, hn::MulAdd(depths, factors, rounder) - rounder);
  store(hn::IfThenElseZero(finite, scales), measures.scales + first);
  store(hn::IfThenElseZero(finite, factors), measures.factors + first);
  store(below + splat(static_cast<float>(rounding.origin)), measures.zero_points + first);
}

// Calls visit(four vectors) along a padded row, with zeros past its end. GCC would load a vector again for
// each use, so it must be told if there are several.
template <bool kSeveralUses = false, class Visit>
HWY_INLINE void read_padded(const float* x, size_t length, const Visit& visit) {
  size_t i = 0;
  const auto vector = [&](size_t n) ENC8_INLINED {
    const Floats v = load(x + i + n * kLanes);
    return kSeveralUses ? opaque(v) : v;
  };
  for (; i + 4 * kLanes <= length; i += 4 * kLanes) visit({vector(0), vector(1), vector(2), vector(3)});
  for (; i < length; i += kLanes)
    visit({hn::IfThenElseZero(hn::FirstN(kF32, length - i), load(x + i)), splat(0), splat(0), splat(0)});
}

// Only the last step waits for `so_far`.
template <class Vector, class Key>
HWY_INLINE Vector largest_key(Vector so_far, const Floats (&v)[4], const Key& key) {
  return hn::Max(so_far, hn::Max(hn::Max(key(v[0]), key(v[1])), hn::Max(key(v[2]), key(v[3]))));
}

// How far each row's range reaches above zero, and below, in some lane.
struct Reaches {
  Ints heights[kLanes], depths[kLanes];
};

template <Rounding::Range kRange>
HWY_INLINE void find_reaches(Rows<const float> x, size_t count, size_t length, Reaches& reaches) {
  using Range = Rounding::Range;
  constexpr bool kHasDepth = kRange == Range::kLowToHigh;
  const Uints sign = hn::BitCast(kU32, splat(-0.0f));
  size_t row = 0;
  do {
    Ints high = hn::Zero(kI32);
    Uints low = sign;
    read_padded<kHasDepth>(x[row], length, [&](const Floats(&four)[4]) HWY_ATTR {
      high = largest_key(high, four, [](Floats v) HWY_ATTR {
        return bits_of(kRange == Range::kAroundZero ? hn::Abs(v) : v);
      });
      if (kHasDepth) low = largest_key(low, four, [](Floats v) HWY_ATTR { return hn::BitCast(kU32, v); });
    });
    reaches.heights[row] = high;
    if (kHasDepth) reaches.depths[row] = hn::BitCast(kI32, low ^ sign);
  } while (++row < count);
}

inline void measure(Rows<const float> x, size_t count, size_t length, const Rounding& rounding,
                    RowMeasures& measures) {
  using enum Rounding::Range;
  const Floats per_step = splat(1 / static_cast<float>(rounding.steps));
  for (size_t first = 0; first < count; first += kLanes) {
    const size_t rows = std::min(kLanes, count - first);
    Reaches reaches;
    Floats depths = splat(0);
    if (rounding.range == kLowToHigh) {
      find_reaches<kLowToHigh>(x.from(first), rows, length, reaches);
      depths = row_maxima(reaches.depths, rows);
    } else if (rounding.range == kAroundZero) {
      find_reaches<kAroundZero>(x.from(first), rows, length, reaches);
    } else {
      find_reaches<kRectified>(x.from(first), rows, length, reaches);
    }
    const Floats scales = (row_maxima(reaches.heights, rows) + depths + splat(kLeastRange)) * per_step;
    set_measures(scales, depths, rounding, first, measures);
  }
}

// Rounds x * factor + zero_point, for four vectors, and clamps it to 0..255. Before clamping, it must be
// within int16, though with `kRelu` it may be any distance below zero.
template <bool kRelu>
HWY_INLINE Ints round_to_bytes(const float* x, float factor, float zero_point) {
#if ENC8_NEON
  const auto low_bits = [&](size_t n) HWY_ATTR {
    const Floats v = load(x + n * kLanes);
    return hn::BitCast(kI16,
                       (kRelu ? hn::Max(v, splat(0)) : v) * splat(factor) + splat(zero_point + 0x1.8p23f));
  };
  return hn::BitCast(kI32, hn::OrderedDemote2To(kU8, hn::ConcatEven(kI16, low_bits(1), low_bits(0)),
                                                hn::ConcatEven(kI16, low_bits(3), low_bits(2))));
#else
  const auto rounded = [&](size_t n) HWY_ATTR {
    return round_to_int(hn::MulAdd(load(x + n * kLanes), splat(factor), splat(zero_point)));
  };
  return hn::BitCast(kI32, narrow_to_bytes(kU8, rounded(0), rounded(1), rounded(2), rounded(3)));
#endif
}

// A signed byte is an unsigned one that is 128 larger, with its top bit flipped.
template <bool kRelu>
HWY_INLINE void round_rows(Rows<const float> x, size_t count, size_t length, uint8_t top_bit,
                           const RowMeasures& measures, ByteRows out) {
  const Ints flip = splat_byte(top_bit);
  for (size_t row = 0; row < count; ++row) {
    const float factor = measures.factors[row], zero_point = measures.zero_points[row];
    out.scales[row] = {static_cast<int32_t>(zero_point), measures.scales[row]};
    size_t i = 0;
    do {
      store_quads(round_to_bytes<kRelu>(x[row] + i, factor, zero_point + static_cast<float>(top_bit)) ^ flip,
                  out.bytes[row] + i);
    } while ((i += kVectorBytes) < length);
  }
}

inline void round(Rows<const float> x, size_t count, size_t length, const Rounding& rounding,
                  const RowMeasures& measures, const ByteRows& out) {
  const uint8_t top_bit = rounding.origin < 0 ? 128 : 0;
  if (ENC8_NEON && rounding.range == Rounding::Range::kRectified)
    return round_rows<true>(x, count, length, top_bit, measures, out);
  round_rows<false>(x, count, length, top_bit, measures, out);
}

inline void dequantize(const int8_t* bytes, float scale, size_t length, float* out) {
  constexpr hn::Rebind<int8_t, hn::ScalableTag<float>> kNarrow;
  size_t i = 0;
  for (; i + kLanes <= length; i += kLanes) {
    store(hn::ConvertTo(kF32, hn::PromoteTo(kI32, hn::LoadU(kNarrow, bytes + i))) * splat(scale), out + i);
  }
  for (; i < length; ++i) out[i] = static_cast<float>(bytes[i]) * scale;
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
