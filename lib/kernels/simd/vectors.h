#pragma once

// The vocabulary of the vector kernels. The build sets ENC8_TARGET and Highway's target for each compilation.
// Instruction sets are switched on by Highway's pragmas and not by flags, so that no inline function from
// another header is compiled for them and then shared with code that must run anywhere.

#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include "base/rows.h"

#define ENC8_UNROLL _Pragma("GCC unroll 32")
#define ENC8_UNROLL_BY_4 _Pragma("GCC unroll 4")
#define ENC8_NO_UNROLL _Pragma("GCC unroll 1")

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kF32;
inline constexpr hn::ScalableTag<int32_t> kI32;
inline constexpr hn::ScalableTag<uint32_t> kU32;
inline constexpr hn::ScalableTag<int16_t> kI16;
inline constexpr hn::ScalableTag<uint16_t> kU16;
inline constexpr hn::ScalableTag<int8_t> kI8;
inline constexpr hn::ScalableTag<uint8_t> kU8;

using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<int32_t>>;
using Uints = hn::Vec<hn::ScalableTag<uint32_t>>;
using Shorts = hn::Vec<hn::ScalableTag<int16_t>>;
using Bytes = hn::Vec<hn::ScalableTag<uint8_t>>;

inline constexpr size_t kLanes = hn::MaxLanes(kF32);
inline constexpr size_t kVectorBytes = 4 * kLanes;
inline constexpr size_t kRegisters = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;
inline constexpr float kInf = std::numeric_limits<float>::infinity();
static_assert(kLanes >= 4, "the kernels need SSE2 or NEON; on armv7, compile with -mfpu=neon-vfpv4");

HWY_INLINE Floats splat(float value) { return hn::Set(kF32, value); }
HWY_INLINE Floats load(const float* from) { return hn::LoadU(kF32, from); }
HWY_INLINE void store(Floats v, float* to) { hn::StoreU(v, kF32, to); }

// splat(from[n]) for a constant n. NEON's multiplications take any lane of a vector, so four share one load.
HWY_INLINE Floats splat_nth(const float* from, size_t n) {
#if HWY_ARCH_ARM
  return splat(load(from + n / 4 * 4).raw[n % 4]);
#else
  return splat(from[n]);
#endif
}

// A quad is four bytes that share a lane.
HWY_INLINE Ints load_quads(const void* from) {
  return hn::BitCast(kI32, hn::LoadU(kU8, static_cast<const uint8_t*>(from)));
}
HWY_INLINE void store_quads(Ints quads, void* to) {
  hn::StoreU(hn::BitCast(kU8, quads), kU8, static_cast<uint8_t*>(to));
}
HWY_INLINE Ints splat_quad(const void* from) {
  int32_t quad = 0;
  std::memcpy(&quad, from, sizeof quad);
  return hn::Set(kI32, quad);
}

// Transposes each 16 bytes as a 4 x 4 matrix.
HWY_INLINE Ints transpose_cells(Ints cells) {
  Bytes bytes = hn::BitCast(kU8, cells);
#if HWY_TARGET == HWY_SSE2  // which has no table look-up
  bytes = hn::InterleaveLower(kU8, bytes, hn::ShiftRightBytes<8>(kU8, bytes));
  return hn::BitCast(kI32, hn::InterleaveLower(kU8, bytes, hn::ShiftRightBytes<8>(kU8, bytes)));
#else
  const Bytes order = hn::Dup128VecFromValues(kU8, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  return hn::BitCast(kI32, hn::TableLookupBytes(bytes, order));
#endif
}

// Gathers one byte of each of four rows into a quad. quads[j] gets bytes 4j..4j+3 of each 16.
HWY_INLINE void interleave_bytes(const Ints (&rows)[4], Ints (&quads)[4]) {
  const auto row = [&](size_t n) HWY_ATTR { return hn::BitCast(kI8, rows[n]); };
  const Shorts first_low = hn::ZipLower(kI16, row(0), row(1)),
               first_high = hn::ZipUpper(kI16, row(0), row(1));
  const Shorts last_low = hn::ZipLower(kI16, row(2), row(3)), last_high = hn::ZipUpper(kI16, row(2), row(3));
  quads[0] = hn::ZipLower(kI32, first_low, last_low);
  quads[1] = hn::ZipUpper(kI32, first_low, last_low);
  quads[2] = hn::ZipLower(kI32, first_high, last_high);
  quads[3] = hn::ZipUpper(kI32, first_high, last_high);
}

// For the body of a loop over a row: either a whole vector, or the first lanes of one.
struct Whole {
  HWY_INLINE Floats load(const float* from) const { return hn::LoadU(kF32, from); }
  HWY_INLINE void store(Floats v, float* to) const { hn::StoreU(v, kF32, to); }
  HWY_INLINE Floats zero_rest(Floats v) const { return v; }
};

struct Part {
  HWY_INLINE Floats load(const float* from) const { return hn::LoadN(kF32, from, lanes); }
  HWY_INLINE void store(Floats v, float* to) const { hn::StoreN(v, kF32, to, lanes); }
  HWY_INLINE Floats zero_rest(Floats v) const { return hn::IfThenElseZero(hn::FirstN(kF32, lanes), v); }

  size_t lanes;
};

// Calls body(index, Whole or Part) along a row.
template <class Body>
HWY_INLINE void along(size_t length, const Body& body) {
  size_t i = 0;
  for (; i + kLanes <= length; i += kLanes) body(i, Whole{});
  if (i < length) body(i, Part{length - i});
}

// The same for a body so short that the loop's own steps would count.
template <class Body>
HWY_INLINE void along_unrolled(size_t length, const Body& body) {
  size_t i = 0;
  for (; i + 4 * kLanes <= length; i += 4 * kLanes) {
    ENC8_UNROLL
    for (size_t j = 0; j < 4; ++j) body(i + j * kLanes, Whole{});
  }
  along(length - i, [&](size_t j, auto lanes) HWY_ATTR { body(i + j, lanes); });
}

// Combines body(index, Whole or Part) along a row, in four chains so that their latencies overlap. `fold`
// takes a chain's value and the body's, and `zero` is its neutral value.
template <class Vector, class Fold, class Body>
HWY_INLINE Vector fold_along(size_t length, Vector zero, const Fold& fold, const Body& body) {
  Vector chains[4] = {zero, zero, zero, zero};
  size_t i = 0;
  for (; i + 4 * kLanes <= length; i += 4 * kLanes) {
    ENC8_UNROLL
    for (size_t j = 0; j < 4; ++j) chains[j] = fold(chains[j], body(i + j * kLanes, Whole{}));
  }
  along(length - i, [&](size_t j, auto lanes) HWY_ATTR { chains[0] = fold(chains[0], body(i + j, lanes)); });
  return fold(fold(chains[0], chains[1]), fold(chains[2], chains[3]));
}

// To the nearest. A value far below zero stays far below zero. ARM's conversions are slow, so its code adds a
// large power of two instead, which leaves the integer in the low bits.
HWY_INLINE Ints round_to_int(Floats v) {
#if HWY_TARGET == HWY_AVX3
  return Ints{_mm512_cvtps_epi32(v.raw)};
#elif HWY_TARGET == HWY_AVX2
  return Ints{_mm256_cvtps_epi32(v.raw)};
#elif HWY_TARGET == HWY_SSE2
  return Ints{_mm_cvtps_epi32(v.raw)};
#else
  return hn::NearestInt(v);
#endif
}

// Narrows four vectors to bytes of the tag's type, in order, with saturation.
template <class ByteTag>
HWY_INLINE auto narrow_to_bytes(ByteTag tag, Ints a, Ints b, Ints c, Ints d) {
  const auto bytes =
      hn::ReorderDemote2To(tag, hn::ReorderDemote2To(kI16, a, b), hn::ReorderDemote2To(kI16, c, d));
  if constexpr (kLanes == 4) {
    return bytes;
  } else {  // each 16 bytes hold a quad of each vector
    static constexpr auto kOrder = [] {
      std::array<int32_t, kLanes> order = {};
      for (size_t i = 0; i < kLanes; ++i)
        order[i] = static_cast<int32_t>(i % (kLanes / 4) * 4 + i / (kLanes / 4));
      return order;
    }();
    return hn::BitCast(
        tag, hn::TableLookupLanes(hn::BitCast(kI32, bytes), hn::SetTableIndices(kI32, kOrder.data())));
  }
}

// Rounds four vectors to bytes of the tag's type, whose range they are within, and gathers each lane's four
// into a quad.
template <class ByteTag>
HWY_INLINE Ints round_to_quads([[maybe_unused]] ByteTag tag, const Floats* v) {
#if HWY_ARCH_ARM
  const auto low = [&](size_t n) HWY_ATTR { return hn::BitCast(kU16, v[n] + splat(0x1.8p23f)); };
  return hn::BitCast(kI32, hn::InterleaveEven(kU8, hn::BitCast(kU8, hn::InterleaveEven(kU16, low(0), low(2))),
                                              hn::BitCast(kU8, hn::InterleaveEven(kU16, low(1), low(3)))));
#else
  const Shorts first = hn::ReorderDemote2To(kI16, round_to_int(v[0]), round_to_int(v[1]));
  const Shorts second = hn::ReorderDemote2To(kI16, round_to_int(v[2]), round_to_int(v[3]));
  return transpose_cells(hn::BitCast(kI32, hn::ReorderDemote2To(tag, first, second)));
#endif
}

// The end of every integer product.
HWY_INLINE Floats dequantize_sums(Ints sums, float row_scale, const float* scales, const float* bias) {
  return hn::MulAdd(hn::ConvertTo(kF32, sums) * splat(row_scale), load(scales), load(bias));
}

template <size_t kTerms>
HWY_INLINE Floats polynomial(Floats x, const std::array<float, kTerms>& coefficients) {
  Floats sum = splat(coefficients[kTerms - 1]);
  ENC8_UNROLL
  for (size_t i = kTerms - 1; i > 0; --i) sum = hn::MulAdd(sum, x, splat(coefficients[i - 1]));
  return sum;
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
