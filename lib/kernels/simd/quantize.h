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
    write_bytes(x[row], length, factors[row], static_cast<float>(zero_point), to_signed ? 0x80 : 0,
                out.bytes[row]);
    if (to_signed) zero_point -= 128;
  }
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

// Appends the lanes of `v` that `keep` marks. Not CompressStore, whose instruction is very slow on Zen 4.
HWY_INLINE size_t append(Uints v, hn::Mask<hn::ScalableTag<uint32_t>> keep, uint32_t* to) {
  hn::StoreU(hn::Compress(v, keep), kU32, to);
  return hn::CountTrue(kU32, keep);
}

// Without a branch on the data: first the groups of four bytes that hold anything, then the bytes in those.
inline size_t find_nonzeros(const uint8_t* bytes, size_t length, size_t limit, const Nonzeros& out) {
  uint32_t* const quads = out.spare;
  uint32_t* const starts = quads + row_stride<uint32_t>(length) / 2;
  uint32_t* const entries = out.indices;  // index * 256 + value, until the last step
  size_t found = 0;
  Uints start = hn::ShiftLeft<10>(hn::Iota(kU32, 0));
  for (size_t i = 0; i < length; i += kVectorBytes, start += hn::Set(kU32, kVectorBytes << 8)) {
    const Uints quad = hn::BitCast(kU32, hn::LoadU(kU8, bytes + i));
    append(start, quad != hn::Zero(kU32), starts + found);
    found += append(quad, quad != hn::Zero(kU32), quads + found);
  }
  if (found > limit) return found;
  hn::StoreU(hn::Zero(kU32), kU32, quads + found);

  size_t count = 0;
  for (size_t i = 0; i < found; i += kLanes) {
    Uints quad = hn::LoadU(kU32, quads + i), index = hn::LoadU(kU32, starts + i);
    ENC8_UNROLL
    for (size_t n = 0; n < 4; ++n, quad = hn::ShiftRight<8>(quad), index += hn::Set(kU32, 256)) {
      const Uints value = quad & hn::Set(kU32, 255);
      count += append(index | value, value != hn::Zero(kU32), entries + count);
    }
  }
  hn::StoreU(hn::Zero(kU32), kU32, entries + count);

  constexpr hn::Rebind<uint8_t, hn::ScalableTag<uint32_t>> kNarrow;
  for (size_t i = 0; i <= count; i += kLanes) {
    const Uints entry = hn::LoadU(kU32, entries + i);
    hn::StoreU(hn::TruncateTo(kNarrow, entry), kNarrow, out.values + i);
    hn::StoreU(hn::ShiftRight<8>(entry), kU32, entries + i);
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
  constexpr hn::Rebind<int8_t, hn::ScalableTag<float>> kNarrow;
  size_t i = 0;
  for (; i + kLanes <= length; i += kLanes) {
    store(hn::ConvertTo(kF32, hn::PromoteTo(kI32, hn::LoadU(kNarrow, bytes + i))) * splat(scale), out + i);
  }
  for (; i < length; ++i) out[i] = static_cast<float>(bytes[i]) * scale;
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
