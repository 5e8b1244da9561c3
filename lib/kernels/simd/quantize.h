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

HWY_INLINE float largest_as_float(Ints bits) { return std::bit_cast<float>(hn::ReduceMax(kI32, bits)); }

inline float magnitude(const float* x, size_t length) {
  const auto larger = [](Ints a, Ints b) HWY_ATTR { return hn::Max(a, b); };
  const auto bits = [=](size_t i, auto lanes)
                        HWY_ATTR { return hn::BitCast(kI32, hn::Abs(lanes.load(x + i))); };
  return largest_as_float(fold_along(length, hn::Zero(kI32), larger, bits));
}

// Rounds x * factor + zero_point, clamped to the range of the tag's bytes. Before clamping, it must be
// within int16, though with `kRelu` it may be any distance below zero.
template <bool kRelu, class ByteTag>
HWY_INLINE void write_bytes(ByteTag tag, const float* x, size_t length, float factor, float zero_point,
                            uint8_t* out) {
  for (size_t i = 0; i < length; i += kVectorBytes) {
#if ENC8_NEON
    const auto low_bits = [&](size_t n) HWY_ATTR {
      const Floats v = load(x + i + n * kLanes);
      return hn::BitCast(kI16,
                         (kRelu ? hn::Max(v, splat(0)) : v) * splat(factor) + splat(zero_point + 0x1.8p23f));
    };
    const auto bytes = hn::OrderedDemote2To(tag, hn::ConcatEven(kI16, low_bits(1), low_bits(0)),
                                            hn::ConcatEven(kI16, low_bits(3), low_bits(2)));
#else
    const auto rounded = [&](size_t n) HWY_ATTR {
      return round_to_int(hn::MulAdd(load(x + i + n * kLanes), splat(factor), splat(zero_point)));
    };
    const auto bytes = narrow_to_bytes(tag, rounded(0), rounded(1), rounded(2), rounded(3));
#endif
    store_quads(hn::BitCast(kI32, bytes), out + i);
  }
}

// Each step is taken for all rows before the next, so that one row's latencies hide behind another's work.
inline void quantize(Rows<const float> x, size_t count, size_t length, bool to_signed, const ByteRows& out) {
  float lows[kRowGroup], highs[kRowGroup], factors[kRowGroup];
  for (size_t row = 0; row < count; ++row) {
    Ints highest = hn::Zero(kI32);
    Uints lowest = hn::BitCast(kU32, splat(-0.0f));
    size_t i = 0;
    for (; i + kLanes < length; i += 2 * kLanes) {
      const Floats a = load(x[row] + i), b = load(x[row] + i + kLanes);
      highest = hn::Max(highest, hn::Max(hn::BitCast(kI32, a), hn::BitCast(kI32, b)));
      lowest = hn::Max(lowest, hn::Max(hn::BitCast(kU32, a), hn::BitCast(kU32, b)));
    }
    if (i < length) {
      highest = hn::Max(highest, hn::BitCast(kI32, load(x[row] + i)));
      lowest = hn::Max(lowest, hn::BitCast(kU32, load(x[row] + i)));
    }
    lows[row] = std::bit_cast<float>(hn::ReduceMax(kU32, lowest));
    highs[row] = largest_as_float(highest);
  }
  for (size_t row = 0; row < count; ++row) {
    const float range = highs[row] - lows[row] + kLeastRange;
    factors[row] = 255 / range;
    out.scales[row] = {};
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): the value is not negative
    if (std::isfinite(range))
      out.scales[row] = {static_cast<int32_t>(0.5f - lows[row] * factors[row]), range * (1.0f / 255)};
  }
  for (size_t row = 0; row < count; ++row) {
    int32_t& zero_point = out.scales[row].zero_point;
    if (to_signed) {
      zero_point -= 128;
      write_bytes<false>(kI8, x[row], length, factors[row], static_cast<float>(zero_point), out.bytes[row]);
    } else {
      write_bytes<false>(kU8, x[row], length, factors[row], static_cast<float>(zero_point), out.bytes[row]);
    }
  }
}

// Zeroes a padded row from its end to the next multiple of 64.
HWY_INLINE void clear_padding(float* x, size_t length) {
  for (size_t i = length; i < round_up(length, 64); i += kLanes) store(splat(0), x + i);
}

inline RowScale quantize_relu(float* x, size_t length, int top, uint8_t* out) {
  const size_t padded = round_up(length, 64);
  clear_padding(x, length);
  Ints highest[4] = {hn::Zero(kI32), hn::Zero(kI32), hn::Zero(kI32), hn::Zero(kI32)};
  for (size_t i = 0; i < padded; i += 4 * kLanes) {
    ENC8_UNROLL
    for (size_t j = 0; j < 4; ++j)
      highest[j] = hn::Max(highest[j], hn::BitCast(kI32, load(x + i + j * kLanes)));
  }
  const Ints all = hn::Max(hn::Max(highest[0], highest[1]), hn::Max(highest[2], highest[3]));
  const float range = largest_as_float(all) + kLeastRange;
  if (!std::isfinite(range)) return {};

  write_bytes<true>(kU8, x, padded, static_cast<float>(top) / range, 0, out);
  return {0, range / static_cast<float>(top)};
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
