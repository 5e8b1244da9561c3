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
#include <type_traits>

#include "base/rows.h"

#define ENC8_NEON (HWY_TARGET == HWY_NEON_WITHOUT_AES)
#define ENC8_AVX512_VNNI (HWY_TARGET == HWY_AVX3 && ENC8_DOT)
// In plain C++ a vector is one float, or one quad of bytes.
#define ENC8_ONE_LANE (HWY_TARGET == HWY_SCALAR)

// For a lambda that works on its caller's registers.
#define ENC8_INLINED HWY_ATTR __attribute__((always_inline))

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
inline constexpr size_t kRegisters = HWY_TARGET == HWY_AVX3 || (ENC8_NEON && HWY_ARCH_ARM_A64) ? 32 : 16;
inline constexpr float kInf = std::numeric_limits<float>::infinity();
static_assert(kLanes >= 4 || ENC8_ONE_LANE);

HWY_INLINE Floats splat(float value) { return hn::Set(kF32, value); }
HWY_INLINE Floats load(const float* from) { return hn::LoadU(kF32, from); }
HWY_INLINE void store(Floats v, float* to) { hn::StoreU(v, kF32, to); }

// The same vector, at the cost of no instruction. On x86 the compiler must have it in a register here, and
// can no longer put its computation off or repeat it.
template <class Vector>
HWY_INLINE Vector opaque(Vector v) {
#if HWY_ARCH_X86 && !ENC8_ONE_LANE
  auto raw = v.raw;  // an operand that is a member would keep the caller's whole array in memory
  asm volatile("" : "+v"(raw));
  v.raw = raw;
#endif
  return v;
}

// Calls body(0) to body(kCount - 1). Unlike an unrolled loop's, these indices are constant early enough for
// the compiler to keep arrays in registers when lambdas pass them on.
template <size_t kCount, class Body>
HWY_INLINE void repeat(const Body& body) {
  if constexpr (kCount > 0) {
    repeat<kCount - 1>(body);
    body(std::integral_constant<size_t, kCount - 1>());
  }
}

// Stores a vector whose lanes will be splat, and keeps it in memory. Or else GCC spreads each lane with a
// shuffle, where a load would do it for nothing.
HWY_INLINE void spill(Floats v, float (&lanes)[kLanes]) {
  store(v, lanes);
  asm("" : "+m"(lanes));
}

// splat(from[n]) for a constant n. NEON's multiplications take any lane of a vector, so four share one load.
HWY_INLINE Floats splat_nth(const float* from, size_t n) {
#if ENC8_NEON
  return splat(load(from + n / 4 * 4).raw[n % 4]);
#else
  return splat(from[n]);
#endif
}

// A quad is four bytes that share a lane.
HWY_INLINE Ints splat_quad(const void* from) {
  int32_t quad = 0;
  std::memcpy(&quad, from, sizeof quad);
  return hn::Set(kI32, quad);
}
HWY_INLINE Ints load_quads(const void* from) {
#if ENC8_ONE_LANE
  return splat_quad(from);
#else
  return hn::BitCast(kI32, hn::LoadU(kU8, static_cast<const uint8_t*>(from)));
#endif
}
HWY_INLINE void store_quads(Ints quads, void* to) {
#if ENC8_ONE_LANE
  std::memcpy(to, &quads, sizeof quads);
#else
  hn::StoreU(hn::BitCast(kU8, quads), kU8, static_cast<uint8_t*>(to));
#endif
}
HWY_INLINE Ints splat_byte(uint8_t byte) {
  return hn::BitCast(kI32, hn::Set(kU32, byte * uint32_t{0x01010101}));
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

struct Sum {
  template <class Vector>
  HWY_INLINE Vector operator()(Vector a, Vector b) const {
    return a + b;
  }
};

struct Larger {
  template <class Vector>
  HWY_INLINE Vector operator()(Vector a, Vector b) const {
    return hn::Max(a, b);
  }
};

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

// Lane r of the result folds all lanes of rows[r], for each r below `count`. That takes fewer steps than
// folding each by itself, and one latency for all. Every row's lanes are taken in the same order.
template <size_t kCount = kLanes, class Vector, class Fold>
HWY_INLINE Vector fold_lanes(const Vector* rows, [[maybe_unused]] size_t count,
                             [[maybe_unused]] const Fold& fold) {
  if constexpr (kCount == 1) {
    return rows[0];
  } else {
    constexpr size_t kHalf = kCount / 2;
    constexpr hn::DFromV<Vector> kTag;
    const Vector low = fold_lanes<kHalf>(rows, count, fold);
    const Vector high = count > kHalf ? fold_lanes<kHalf>(rows + kHalf, count - kHalf, fold) : low;
    return fold(ConcatEven(kTag, high, low), ConcatOdd(kTag, high, low));
  }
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
#elif ENC8_ONE_LANE
  const Ints shifted = hn::BitCast(kI32, v + splat(0x1.8p23f));
  return hn::Max(shifted, hn::Zero(kI32)) - hn::BitCast(kI32, splat(0x1.8p23f));
#else
  return hn::NearestInt(v);
#endif
}

// The end of every integer product.
HWY_INLINE Floats dequantize_sums(Ints sums, float row_scale, Floats scales, Floats bias) {
  return hn::MulAdd(hn::ConvertTo(kF32, sums) * splat(row_scale), scales, bias);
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
