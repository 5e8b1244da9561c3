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
// That keeps only the multipliers busy. Here one instruction looks up any of 16 values, so a cubic for each
// piece of the tail does better. (On AMD's cores, a look-up among 32 takes a multiplier's turn.)
HWY_INLINE void gelu_by_pieces(size_t length, float* x) {
  alignas(64) static constexpr auto kCubics = normal_tail::cubics();
  for (size_t i = 0; i < length; i += 4 * kLanes) {
    Floats values[4], distances[4], pieces[4], tails[4];
    const auto coefficient = [&](size_t power, size_t j) ENC8_INLINED {
      return Floats{_mm512_permutexvar_ps(hn::BitCast(kI32, pieces[j]).raw, load(kCubics[power].data()).raw)};
    };
    repeat<4>([&](size_t j) ENC8_INLINED {
      constexpr int kLesserMagnitude = 0b1010;
      values[j] = opaque(load(x + i + j * kLanes));
      distances[j] = Floats{_mm512_range_ps(values[j].raw, splat(normal_tail::kEnd).raw, kLesserMagnitude)};
      // The last addition divides, and leaves the piece's number in the low bits.
      pieces[j] = opaque(hn::MulAdd(distances[j], distances[j] + splat(normal_tail::kOffset),
                                    splat(0x1.8p23f * normal_tail::kDivisor)));
    });
    repeat<3 * 4>([&](size_t n) ENC8_INLINED {
      const size_t power = 2 - n / 4, j = n % 4;
      tails[j] =
          opaque(hn::MulAdd(power == 2 ? coefficient(3, j) : tails[j], distances[j], coefficient(power, j)));
    });
    repeat<4>([&](size_t j)
                  ENC8_INLINED { store(hn::Max(values[j], splat(0)) - tails[j], x + i + j * kLanes); });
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
