#pragma once

// Powers of two: an accurate one, and a rough one for results that will be rounded to bytes.

#include "kernels/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// For x from -inf to 127, with a relative error of 3e-6. It is exactly 1 at 0, and 0 at -inf.
HWY_INLINE Floats exp2(Floats x) {
  constexpr std::array kCurve = {1.0f, 0.693044835f, 0.241280281f, 0.0522423122f,
                                 0.0134267851f};  // 2^x on 0..1
  // Adding 2^23 rounds to an integer in the low bits, from where a shift makes it an exponent.
  constexpr float kBiasedRounding = 0x1p23f + 127;
  x = hn::Max(x, splat(-126.9f));
  // Not every target can round down. This is one less at odd integers, where the curve makes up for it.
  const Floats whole = (x - splat(0.5f) + splat(0x1.8p23f)) - splat(0x1.8p23f);
  const Ints exponent = hn::ShiftLeft<23>(hn::BitCast(kI32, whole + splat(kBiasedRounding)));
  return polynomial(x - whole, kCurve) * hn::BitCast(kF32, exponent);
}

// out[0] = 2^(a + shift) and out[1] = 2^(b + shift), within 1.6%, and 0 at -inf. Apart from a constant
// factor, the typical error is 0.6% or less. `shift` is a multiple of 1/32 below 2^14, and the powers are
// below 2^16.
HWY_INLINE void exp2_rough(Floats a, Floats b, Floats shift, Floats* out) {
#if HWY_TARGET == HWY_AVX3
  // The addition leaves 32nds in the low bits, which index a table of 2^(j/32). vscalefps does the rest.
  alignas(64) static constexpr float kPowers[32] = {
      1.00000000f, 1.02189715f, 1.04427378f, 1.06714040f, 1.09050773f, 1.11438674f, 1.13878863f, 1.16372486f,
      1.18920712f, 1.21524736f, 1.24185781f, 1.26905096f, 1.29683955f, 1.32523664f, 1.35425555f, 1.38390988f,
      1.41421356f, 1.44518081f, 1.47682615f, 1.50916443f, 1.54221083f, 1.57598085f, 1.61049033f, 1.64575548f,
      1.68179283f, 1.71861930f, 1.75625216f, 1.79470908f, 1.83400809f, 1.87416763f, 1.91520656f, 1.95714412f};
  const Floats rounder = splat(0x1.8p18f);
  const auto power = [&](Floats x) HWY_ATTR {
    const Floats fixed = x + (shift + rounder);
    const auto fraction =
        _mm512_permutex2var_ps(load(kPowers).raw, hn::BitCast(kI32, fixed).raw, load(kPowers + 16).raw);
    return Floats{_mm512_scalef_ps(fraction, (fixed - rounder).raw)};
  };
  out[0] = power(a);
  out[1] = power(b);
#elif HWY_TARGET == HWY_AVX2 || ENC8_NEON
  // 128 * (x + 127), read as the upper half of a float, is 2^x with straight lines between the integers
  // (Schraudolph's method). A table then takes off the lines' excess. Both vectors share the 16-bit steps.
#if ENC8_NEON  // where conversions are slow; adding 1.5 * 2^16 leaves 128ths in the low bits
  const auto fixed = [&](Floats x) HWY_ATTR {
    return hn::BitCast(kU16, hn::Max(x + (shift + splat(0x1.8p16f + 127)), splat(0x1.8p16f)));
  };
  const auto lines = hn::ConcatEven(kU16, fixed(b), fixed(a));
#else
  const auto fixed = [&](Floats x) HWY_ATTR {
    return round_to_int(hn::MulAdd(x, splat(128), (shift + splat(127)) * splat(128)));
  };
  const auto lines = hn::ReorderDemote2To(kU16, fixed(a), fixed(b));
#endif
  const auto excess = hn::Dup128VecFromValues(kU8, 0, 2, 4, 6, 7, 8, 9, 9, 9, 9, 8, 8, 6, 4, 2, 0);
  const auto sixteenths = hn::BitCast(kU8, hn::ShiftRight<3>(lines) & hn::Set(kU16, 15));
  const auto curves = lines - hn::BitCast(kU16, hn::TableLookupBytes(excess, sixteenths));
  out[0] = hn::BitCast(kF32, hn::ZipLower(kU32, hn::Zero(kU16), curves));
  out[1] = hn::BitCast(kF32, hn::ZipUpper(kU32, hn::Zero(kU16), curves));
#else
  out[0] = exp2(a + shift);
  out[1] = exp2(b + shift);
#endif
}

// 2^x, as exact as exp2 if x is a multiple of 1/32, and as exp2_rough otherwise. AVX-512 looks it up.
HWY_INLINE Floats exp2_of_32nds(Floats x) {
  if constexpr (HWY_TARGET != HWY_AVX3) return exp2(x);
  Floats powers[2];
  exp2_rough(x, x, splat(0), powers);
  return powers[0];
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
