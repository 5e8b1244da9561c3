#pragma once

// The vocabulary of the vector kernels. The build sets ENC8_TARGET and Highway's target for each compilation.
// Instruction sets are switched on by Highway's pragmas and not by flags, so that no inline function from
// another header is compiled for them and then shared with code that must run anywhere.

#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#define ENC8_UNROLL _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kF32;
inline constexpr hn::ScalableTag<int32_t> kI32;
inline constexpr hn::ScalableTag<uint32_t> kU32;
inline constexpr hn::ScalableTag<int16_t> kI16;
inline constexpr hn::ScalableTag<int8_t> kI8;
inline constexpr hn::ScalableTag<uint8_t> kU8;

using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<int32_t>>;
using Uints = hn::Vec<hn::ScalableTag<uint32_t>>;
using Bytes = hn::Vec<hn::ScalableTag<uint8_t>>;

inline constexpr size_t kLanes = hn::MaxLanes(kF32);
inline constexpr size_t kVectorBytes = 4 * kLanes;
inline constexpr float kInf = std::numeric_limits<float>::infinity();
static_assert(kLanes >= 4, "the kernels need SSE2 or NEON; on armv7, compile with -mfpu=neon-vfpv4");

HWY_INLINE Floats splat(float value) { return hn::Set(kF32, value); }
HWY_INLINE Floats load(const float* from) { return hn::LoadU(kF32, from); }
HWY_INLINE void store(Floats v, float* to) { hn::StoreU(v, kF32, to); }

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

// For values below 2^22. One that is far below zero stays far below zero.
HWY_INLINE Ints round_to_int(Floats v) {
#if HWY_TARGET == HWY_AVX3
  return Ints{_mm512_cvtps_epi32(v.raw)};
#elif HWY_TARGET == HWY_AVX2
  return Ints{_mm256_cvtps_epi32(v.raw)};
#elif HWY_ARCH_ARM_V7  // no instruction for it; adding 1.5 * 2^23 leaves the integer in the low bits
  const Floats rounder = splat(0x1.8p23f);
  return hn::SaturatedSub(hn::BitCast(kI32, v + rounder), hn::BitCast(kI32, rounder));
#else
  return hn::NearestInt(v);
#endif
}

// Rounds four vectors to bytes, in order, clamping to 0..255.
HWY_INLINE Bytes round_to_bytes(Floats a, Floats b, Floats c, Floats d) {
  return hn::OrderedDemote2To(kU8, hn::OrderedDemote2To(kI16, round_to_int(a), round_to_int(b)),
                              hn::OrderedDemote2To(kI16, round_to_int(c), round_to_int(d)));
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

// 2^floor(x) * curve(x - floor(x)), for x from -inf to 127. It is exactly curve(0) at 0, and 0 at -inf.
template <size_t kTerms>
HWY_INLINE Floats exp2_by(Floats x, const std::array<float, kTerms>& curve) {
#if HWY_TARGET == HWY_AVX3
  // At -inf the fraction is NaN, and vscalefps still gives 0. The subtraction goes to the multipliers, which
  // have less to do here than the adders.
  const Floats fraction = hn::NegMulAdd(hn::Floor(x), splat(1), x);
  return Floats{_mm512_scalef_ps(polynomial(fraction, curve).raw, x.raw)};
#else
  // Adding 2^23 rounds to an integer in the low bits, from where a shift makes it an exponent.
  constexpr float kBiasedRounding = 0x1p23f + 127;
  x = hn::Max(x, splat(-126.9f));
#if HWY_TARGET == HWY_AVX2 || HWY_ARCH_ARM_A64
  const Floats whole = hn::Floor(x);
#else  // No instruction for it. This is one less at odd integers, where curve(1) makes up for it.
  const Floats whole = (x - splat(0.5f) + splat(0x1.8p23f)) - splat(0x1.8p23f);
#endif
  const Ints exponent = hn::ShiftLeft<23>(hn::BitCast(kI32, whole + splat(kBiasedRounding)));
  return polynomial(x - whole, curve) * hn::BitCast(kF32, exponent);
#endif
}

// Relative error 3e-6.
HWY_INLINE Floats exp2(Floats x) {
  return exp2_by(x, std::array{1.0f, 0.693044835f, 0.241280281f, 0.0522423122f, 0.0134267851f});
}

// top * 2^x for x <= 0, to be rounded to a byte. Relative error 2.1e-3, about half a step at the top.
template <int kTop>
HWY_INLINE Floats exp2_for_byte(Floats x) {
  return exp2_by(x, std::array{kTop * 1.0f, kTop * 0.665957768f, kTop * 0.329938099f});
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
