#pragma once

// The Walsh-Hadamard transform: for each distance 1, 2, 4 and so on below the block's size, the values that
// far apart become their sum and their difference. A partial one leaves out Hadamard::kLeftOut.

#include "kernels/rows.h"
#include "kernels/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

#if ENC8_ONE_LANE

HWY_INLINE Floats transform_lanes(Floats v, size_t) { return v; }

#else

// Reorders each four lanes. For AVX-512 this is assembly, or compilers choose vpermilps, which only half of
// Zen's pipes run.
template <int kOrder>
HWY_INLINE Floats shuffle_quads(Floats v) {
#if HWY_TARGET == HWY_AVX3
  __m512 shuffled;
  asm("vshufps %2, %1, %1, %0" : "=v"(shuffled) : "v"(v.raw), "i"(kOrder));
  return Floats{shuffled};
#else
  return kOrder == 0xb1 ? hn::Reverse2(kF32, v) : hn::Shuffle1032(v);
#endif
}

template <size_t kDistance>
HWY_INLINE Floats butterfly(Floats v) {
  Floats partners;
  if constexpr (kDistance == 1) {
    partners = shuffle_quads<0xb1>(v);
  } else if constexpr (kDistance == 2) {
    partners = shuffle_quads<0x4e>(v);
  } else if constexpr (kDistance == 4) {
#if HWY_TARGET == HWY_AVX2  // Highway's vpermpd takes two operations on Zen
    partners = Floats{_mm256_permute2f128_ps(v.raw, v.raw, 1)};
#else
    partners = hn::SwapAdjacentBlocks(v);
#endif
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

#endif

HWY_INLINE void sum_and_difference(Floats& a, Floats& b) {
  const Floats sum = a + b;
  b = a - b;
  a = sum;
}

// The whole transform of kCount vectors. Going depth first keeps the most of them in registers.
template <size_t kCount>
HWY_INLINE void transform_vectors(const float* x, const float* gains, Floats* out) {
  if constexpr (kCount == 1) {
    *out = transform_lanes(load(x) * load(gains), kLanes);
  } else {
    constexpr size_t kHalf = kCount / 2;
    transform_vectors<kHalf>(x, gains, out);
    transform_vectors<kHalf>(x + kHalf * kLanes, gains + kHalf * kLanes, out + kHalf);
    ENC8_UNROLL
    for (size_t j = 0; j < kHalf; ++j) sum_and_difference(out[j], out[kHalf + j]);
  }
}

// Does the distances below kBlock in one pass, and returns the next.
template <size_t kBlock>
HWY_INLINE size_t transform_blocks(const float* x, const float* gains, size_t length, float* out) {
  for (size_t i = 0; i < length; i += kBlock) {
    Floats v[kBlock / kLanes];
    transform_vectors<kBlock / kLanes>(x + i, gains + i, v);
    ENC8_UNROLL
    for (size_t j = 0; j < kBlock / kLanes; ++j) store(v[j], out + i + j * kLanes);
  }
  return kBlock;
}

#if HWY_TARGET == HWY_AVX3
// Here a block is only eight vectors, and each step waits for the one before. So two or three blocks take
// every step together. Steps within a vector need the pipes that shuffle and multiply, and steps between
// vectors those that add. Their order does not matter, so they go in pairs, one of each kind.
template <size_t kBlocks>
HWY_INLINE void transform_together(const float* x, const float* gains, float* out) {
  constexpr size_t kCount = kBlocks * 128 / kLanes;
  Floats v[kCount];
  ENC8_UNROLL
  for (size_t j = 0; j < kCount; ++j)
    v[j] = opaque(butterfly<1>(load(x + j * kLanes) * load(gains + j * kLanes)));
  repeat<3>([&](auto level) ENC8_INLINED {
    constexpr size_t kApart = size_t{1} << level;
    ENC8_UNROLL
    for (size_t j = 0; j < kCount; ++j) {
      if (j & kApart) continue;
      Floats a = butterfly<2 * kApart>(v[j]), b = butterfly<2 * kApart>(v[j + kApart]);
      sum_and_difference(a, b);
      if constexpr (level < 2) {
        v[j] = opaque(a), v[j + kApart] = opaque(b);  // or else the compiler goes depth first again
      } else {
        store(a, out + j * kLanes), store(b, out + (j + kApart) * kLanes);
      }
    }
  });
}
#endif

// Does the distances from `distance` up to the block's size, in place, each in a pass of its own.
inline void finish_blocks(size_t distance, size_t block, size_t length, float* x) {
  for (; distance < block; distance *= 2) {
    for (float* pair = x; pair < x + length; pair += 2 * distance) {
      for (size_t i = 0; i < distance; i += kLanes) {
        Floats a = load(pair + i), b = load(pair + distance + i);
        sum_and_difference(a, b);
        store(a, pair + i);
        store(b, pair + distance + i);
      }
    }
  }
}

// The distances 1, 2, 16, 32 and 64.
HWY_INLINE void transform_partly(const float* x, const float* gains, size_t length, float* out) {
#if ENC8_ONE_LANE
  transform_blocks<4>(x, gains, length, out);
  finish_blocks(16, 128, length, out);
#else
  // Eight vectors that lie 16 values apart hold all that their results need, however wide they are.
  for (size_t block = 0; block < length; block += 128) {
    for (size_t first = block; first < block + 16; first += kLanes) {
      Floats v[8];
      repeat<8>([&](size_t j) ENC8_INLINED {
        v[j] = opaque(butterfly<1>(load(x + first + 16 * j) * load(gains + first + 16 * j)));
      });
      repeat<8>([&](size_t j) ENC8_INLINED { v[j] = opaque(butterfly<2>(v[j])); });
      repeat<3 * 8>([&](size_t n) ENC8_INLINED {
        const size_t apart = size_t{1} << n / 8, j = n % 8;
        if ((j & apart) == 0) sum_and_difference(v[j], v[j | apart]);
      });
      repeat<8>([&](size_t j) ENC8_INLINED { store(v[j], out + first + 16 * j); });
    }
  }
#endif
}

inline void hadamard(const float* x, const Hadamard& transform, size_t length, float* out) {
  const float* gains = transform.gains;
  const size_t block = transform.block;

  if (transform.partial) return transform_partly(x, gains, length, out);
  size_t distance = kLanes;
  constexpr size_t kSmallBlock = ENC8_ONE_LANE ? 16 : 32;
#if HWY_TARGET == HWY_AVX3
  if (block == 128 && length > 128) {
    size_t i = 0;
    for (; length - i >= 384 && length - i != 512; i += 384) transform_together<3>(x + i, gains + i, out + i);
    for (; i < length; i += 256) transform_together<2>(x + i, gains + i, out + i);
    return;
  }
#endif
  if ((HWY_TARGET == HWY_AVX2 || ENC8_NEON) && block == 128) {
    distance = transform_blocks<128>(x, gains, length, out);
  } else if (block >= kSmallBlock) {
    distance = transform_blocks<kSmallBlock>(x, gains, length, out);
  } else {
    along(length, [&](size_t i, auto lanes) HWY_ATTR {
      store(transform_lanes(lanes.load(x + i) * lanes.load(gains + i), block), out + i);
    });
  }
  finish_blocks(distance, block, length, out);
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
