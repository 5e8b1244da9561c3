#pragma once

// The Walsh-Hadamard transform: for each distance 1, 2, 4 and so on below the block's size, the values that
// far apart become their sum and their difference.

#include "kernels/rows.h"
#include "kernels/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

template <size_t kDistance>
HWY_INLINE Floats butterfly(Floats v) {
  Floats partners;
  if constexpr (kDistance == 1) {
    partners = hn::Reverse2(kF32, v);
  } else if constexpr (kDistance == 2) {
    partners = hn::Shuffle1032(v);
  } else if constexpr (kDistance == 4) {
    partners = hn::SwapAdjacentBlocks(v);
  } else {
    partners = hn::ConcatLowerUpper(kF32, v, v);
  }
  const auto is_second = hn::RebindMask(kF32, hn::TestBit(hn::Iota(kI32, 0), hn::Set(kI32, kDistance)));
  return hn::MulAdd(v, hn::IfThenElse(is_second, splat(-1), splat(1)), partners);
}

HWY_INLINE Floats transform_lanes(Floats v, size_t block) {
  if (block > 1) v = butterfly<1>(v);
  if (block > 2) v = butterfly<2>(v);
  if (kLanes > 4 && block > 4) v = butterfly<4>(v);
  if (kLanes > 8 && block > 8) v = butterfly<8>(v);
  return v;
}

HWY_INLINE void sum_and_difference(Floats& a, Floats& b) {
  const Floats sum = a + b;
  b = a - b;
  a = sum;
}

inline void hadamard(const float* x, const Hadamard& transform, size_t length, float* out) {
  constexpr size_t kHeld = 8;  // vectors that go through all their stages in registers
  const float* gains = transform.gains;
  const size_t block = transform.block;

  size_t distance = kLanes;
  if (block >= kHeld * kLanes) {
    for (size_t i = 0; i < length; i += kHeld * kLanes) {
      Floats v[kHeld];
      ENC8_UNROLL
      for (size_t j = 0; j < kHeld; ++j) {
        v[j] = transform_lanes(load(x + i + j * kLanes) * load(gains + i + j * kLanes), kLanes);
      }
      ENC8_UNROLL
      for (size_t stage = 0; stage < 3; ++stage) {
        ENC8_UNROLL
        for (size_t j = 0; j < kHeld; ++j) {
          if ((j >> stage & 1) == 0) sum_and_difference(v[j], v[j | 1 << stage]);
        }
      }
      ENC8_UNROLL
      for (size_t j = 0; j < kHeld; ++j) store(v[j], out + i + j * kLanes);
    }
    distance = kHeld * kLanes;
  } else {
    along(length, [&](size_t i, auto lanes) HWY_ATTR {
      store(transform_lanes(lanes.load(x + i) * lanes.load(gains + i), block), out + i);
    });
  }

  for (; distance < block; distance *= 2) {
    for (float* pair = out; pair < out + length; pair += 2 * distance) {
      for (size_t i = 0; i < distance; i += kLanes) {
        Floats a = load(pair + i), b = load(pair + distance + i);
        sum_and_difference(a, b);
        store(a, pair + i);
        store(b, pair + distance + i);
      }
    }
  }
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
