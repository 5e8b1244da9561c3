#pragma once

// Floats to bytes and back. Extremes are taken on the floats' bits as integers: these order like the floats,
// but put NaN beyond inf where a float maximum would drop it.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/rows.h"
#include "kernels/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// Keeps the reciprocal of a scale finite for a row of zeros.
inline constexpr float kLeastRange = 1e-30f;

HWY_INLINE float largest_as_float(Ints bits) { return std::bit_cast<float>(hn::ReduceMax(kI32, bits)); }

inline float magnitude(const float* x, size_t length) {
  Ints largest = hn::Zero(kI32);
  along(length, [&](size_t i, auto lanes)
                    HWY_ATTR { largest = hn::Max(largest, hn::BitCast(kI32, hn::Abs(lanes.load(x + i)))); });
  return largest_as_float(largest);
}

HWY_INLINE void write_bytes(const float* x, size_t length, float factor, float offset, uint8_t flip,
                            uint8_t* out) {
  const auto scaled = [&](size_t i)
                          HWY_ATTR { return hn::MulAdd(load(x + i), splat(factor), splat(offset)); };
  for (size_t i = 0; i < length; i += kVectorBytes) {
    const Bytes bytes =
        round_to_bytes(scaled(i), scaled(i + kLanes), scaled(i + 2 * kLanes), scaled(i + 3 * kLanes));
    hn::StoreU(bytes ^ hn::Set(kU8, flip), kU8, out + i);
  }
}

inline RowScale quantize(const float* x, size_t length, bool to_signed, uint8_t* out) {
  Ints highest = hn::Zero(kI32);
  auto lowest = hn::BitCast(kU32, splat(-0.0f));
  for (size_t i = 0; i < length; i += kLanes) {
    highest = hn::Max(highest, hn::BitCast(kI32, load(x + i)));
    lowest = hn::Max(lowest, hn::BitCast(kU32, load(x + i)));
  }
  const float low = std::bit_cast<float>(hn::ReduceMax(kU32, lowest));
  const float range = largest_as_float(highest) - low + kLeastRange;
  if (!std::isfinite(range)) return {};

  const float factor = 255 / range;
  const auto zero_point =
      static_cast<int32_t>(0.5f - low * factor);  // NOLINT(*-incorrect-roundings): not negative
  write_bytes(x, length, factor, static_cast<float>(zero_point), to_signed ? 0x80 : 0, out);
  return {to_signed ? zero_point - 128 : zero_point, range * (1.0f / 255)};
}

inline RowScale quantize_relu(float* x, size_t length, int top, uint8_t* out) {
  const size_t padded = round_up(length, 64);
  std::fill(x + length, x + padded, 0.0f);
  Ints highest[4] = {hn::Zero(kI32), hn::Zero(kI32), hn::Zero(kI32), hn::Zero(kI32)};
  for (size_t i = 0; i < padded; i += 4 * kLanes) {
    ENC8_UNROLL
    for (size_t j = 0; j < 4; ++j)
      highest[j] = hn::Max(highest[j], hn::BitCast(kI32, load(x + i + j * kLanes)));
  }
  const Ints all = hn::Max(hn::Max(highest[0], highest[1]), hn::Max(highest[2], highest[3]));
  const float range = largest_as_float(all) + kLeastRange;
  if (!std::isfinite(range)) return {};

  // However far below zero a value is, its conversion saturates downwards.
  write_bytes(x, padded, static_cast<float>(top) / range, 0, 0, out);
  return {0, range / static_cast<float>(top)};
}

inline size_t find_nonzeros(const uint8_t* bytes, size_t length, size_t limit, uint16_t* indices) {
  size_t count = 0;
  for (size_t i = 0; i < length && count <= limit; i += 64) {
    uint8_t flags[16];  // StoreMaskBits may write 8
    ENC8_UNROLL
    for (size_t j = 0; j < 64; j += kVectorBytes) {
      hn::StoreMaskBits(kU8, hn::LoadU(kU8, bytes + i + j) != hn::Zero(kU8), flags + j / 8);
    }
    uint64_t bits = 0;
    std::memcpy(&bits, flags, sizeof bits);

    // Four at a time, needed or not, so that the branch is nearly always predicted.
    uint16_t* next = indices + count;
    count += hwy::PopCount(bits);
    do {
      ENC8_UNROLL
      for (size_t j = 0; j < 4; ++j) {
        *next++ = static_cast<uint16_t>(i + std::countr_zero(bits));
        bits &= bits - 1;
      }
    } while (bits != 0);
  }
  return count;
}

inline void quantize_heads(const float* x, size_t heads, size_t size, Rows<int8_t> out, Rows<float> scales) {
  constexpr hn::Rebind<int8_t, hn::ScalableTag<float>> kNarrow;
  for (size_t head = 0; head < heads; ++head, x += size) {
    const float scale = std::max(magnitude(x, size) * (1.0f / 127), 0x1p-40f);
    const Floats factor = splat(1 / scale);
    *scales[head] = scale;
    int8_t* bytes = out[head];
    if (size % 16 != 0) std::memset(bytes + size / 16 * 16, 0, 16);
    along(size, [&](size_t i, auto lanes) HWY_ATTR {
      hn::StoreU(hn::DemoteTo(kNarrow, round_to_int(lanes.zero_rest(load(x + i)) * factor)), kNarrow,
                 bytes + i);
    });
  }
}

inline void dequantize(const int8_t* bytes, float scale, size_t length, float* out) {
  for (size_t i = 0; i < length; ++i)
    out[i] = static_cast<float>(bytes[i]) * scale;  // compilers vectorize this
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
