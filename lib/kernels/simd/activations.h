#pragma once

#include <array>
#include <numbers>

#include "kernels/normal_tail.h"
#include "kernels/rows.h"
#include "kernels/simd/exp2.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// gelu(x) = max(x, 0) - |x| * p(|x|)^16, where the polynomial p is a minimax fit to the 16th root of the
// tail's probability on 0..6. Four vectors go through each step together, because each is one long chain.
template <size_t kTerms>
HWY_INLINE void gelu_by(const std::array<float, kTerms>& root, size_t length, float* x) {
  for (size_t i = 0; i < length; i += 4 * kLanes) {
    Floats distances[4], tails[4];
    ENC8_UNROLL
    for (size_t j = 0; j < 4; ++j) {
      distances[j] = hn::Min(hn::Abs(load(x + i + j * kLanes)), splat(6));
      tails[j] = splat(root.back());
    }
    ENC8_UNROLL
    for (size_t n = 0; n < 4 * (kTerms - 1); ++n) {
      tails[n % 4] = hn::MulAdd(tails[n % 4], distances[n % 4], splat(root[kTerms - 2 - n / 4]));
    }
    ENC8_UNROLL
    for (size_t n = 0; n < 16; ++n) tails[n % 4] *= tails[n % 4];
    ENC8_UNROLL
    for (size_t j = 0; j < 4; ++j) {
      const Floats positive = hn::Max(load(x + i + j * kLanes), splat(0));
      store(hn::NegMulAdd(distances[j], tails[j], positive), x + i + j * kLanes);
    }
  }
}

#if HWY_TARGET == HWY_AVX3
// That keeps only the multipliers busy. Here one instruction looks up any of 32 values, so a parabola for
// each piece of the tail does better.
HWY_INLINE void gelu_by_pieces(size_t length, float* x) {
  alignas(64) static constexpr auto kPieces = normal_tail::parabolas();
  const auto coefficient = [](size_t n, Floats place) HWY_ATTR {
    const float* table = kPieces[n].data();
    return Floats{
        _mm512_permutex2var_ps(load(table).raw, hn::BitCast(kI32, place).raw, load(table + kLanes).raw)};
  };
  for (size_t i = 0; i < length; i += 4 * kLanes) {
    ENC8_UNROLL
    for (size_t j = 0; j < 4; ++j) {
      constexpr int kLesserMagnitude = 0b1010;
      const Floats v = load(x + i + j * kLanes),
                   distance = {_mm512_range_ps(v.raw, splat(normal_tail::kEnd).raw, kLesserMagnitude)};
      // The addition leaves the piece's number in the low bits.
      const Floats place = hn::MulAdd(
          distance, hn::MulAdd(distance, splat(normal_tail::kCrowding), splat(normal_tail::kDensity)),
          splat(0x1.8p23f));
      const Floats tail = hn::MulAdd(hn::MulAdd(coefficient(2, place), distance, coefficient(1, place)),
                                     distance, coefficient(0, place));
      store(hn::NegMulAdd(distance, tail, hn::Max(v, splat(0))), x + i + j * kLanes);
    }
  }
}
#endif

inline void gelu(Gelu form, size_t length, float* x) {
  [[maybe_unused]] constexpr std::array kErf = {0.957574526f,   -0.0476032486f,  -0.0180633319f,
                                                -0.0012004943f, 0.000639824348f, -4.09006826e-05f};
  constexpr std::array kTanh = {0.957591805f,   -0.0477333514f,   -0.0176729265f,  -0.00182149038f,
                                0.00130097097f, -0.000353442353f, 5.17194536e-05f, -2.79524716e-06f};
  if (form == Gelu::kTanh) return gelu_by(kTanh, length, x);
#if HWY_TARGET == HWY_AVX3
  gelu_by_pieces(length, x);
#else
  gelu_by(kErf, length, x);
#endif
}

// Like GELU, it is max(x, 0) less |x| times a tail: here, sigmoid(-|x|).
inline void silu(size_t length, float* x) {
  for (size_t i = 0; i < length; i += kLanes) {
    const Floats v = load(x + i), distance = hn::Min(hn::Abs(v), splat(30));
    const Floats odds = exp2(distance * splat(-std::numbers::log2e_v<float>));
    store(hn::NegMulAdd(distance, odds / (odds + splat(1)), hn::Max(v, splat(0))), x + i);
  }
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
