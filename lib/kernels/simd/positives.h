#pragma once

// Lists the values that a ReLU keeps, for the sparse product.

#include <algorithm>
#include <array>

#include "kernels/simd/quantize.h"

namespace enc8::detail {

// For each byte, the places of its set bits. All targets share it.
inline constexpr auto kBitPlaces = [] {
  std::array<std::array<uint8_t, 8>, 256> places = {};
  for (size_t byte = 0; byte < 256; ++byte) {
    for (uint8_t bit = 0, found = 0; bit < 8; ++bit) {
      if (byte >> bit & 1) places[byte][found++] = bit;
    }
  }
  return places;
}();

}  // namespace enc8::detail

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

#if ENC8_ONE_LANE

inline size_t gather_positives(float* x, size_t length, size_t limit, uint16_t* indices) {
  size_t count = 0;
  for (size_t i = 0; i < length && count <= limit; ++i) {
    if (std::bit_cast<int32_t>(x[i]) > 0) indices[count++] = static_cast<uint16_t>(i);
  }
  for (size_t i = 0; count <= limit && i < count; ++i) x[i] = x[indices[i]];
  return count;
}

#else

// Zeroes a padded row from its end to the next multiple of 64.
HWY_INLINE void clear_padding(float* x, size_t length) {
  for (size_t i = length; i < round_up(length, 64); i += kLanes) store(splat(0), x + i);
}

// A bit for each of 64 floats that is above zero, or is NaN with no sign. Those below 2^-125 may count as
// zero.
HWY_INLINE uint64_t positive_bits(const float* x) {
#if ENC8_NEON  // which cannot move a mask to an integer; each byte keeps one bit, and sums gather them
  const auto sixteen = [=](size_t i) HWY_ATTR {
    const auto upper_halves = [=](size_t j) HWY_ATTR {
      return hn::BitCast(
          kI8, hn::ConcatOdd(kI16, hn::BitCast(kI16, load(x + j + 4)), hn::BitCast(kI16, load(x + j))));
    };
    const auto positive = hn::ConcatOdd(kI8, upper_halves(i + 8), upper_halves(i)) > hn::Zero(kI8);
    const Bytes bits = hn::Dup128VecFromValues(kU8, 1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128);
    return hn::IfThenElseZero(hn::RebindMask(kU8, positive), bits).raw;
  };
  const auto add_pairs = [](uint8x16_t a, uint8x16_t b) {
#if HWY_ARCH_ARM_A64
    return vpaddq_u8(a, b);
#else
    return vcombine_u8(vpadd_u8(vget_low_u8(a), vget_high_u8(a)), vpadd_u8(vget_low_u8(b), vget_high_u8(b)));
#endif
  };
  const uint8x16_t fours = add_pairs(add_pairs(sixteen(0), sixteen(16)), add_pairs(sixteen(32), sixteen(48)));
  return vgetq_lane_u64(vreinterpretq_u64_u8(add_pairs(fours, fours)), 0);
#else
  uint64_t all = 0;
  ENC8_UNROLL
  for (size_t i = 0; i < 64; i += kVectorBytes) {
    const auto bits = [&](size_t n) HWY_ATTR { return hn::BitCast(kI32, load(x + i + n * kLanes)); };
    uint64_t some = 0;
    hn::StoreMaskBits(kI8, narrow_to_bytes(kI8, bits(0), bits(1), bits(2), bits(3)) > hn::Zero(kI8),
                      reinterpret_cast<uint8_t*>(&some));
    all |= some << i;
  }
  return all;
#endif
}

#if HWY_TARGET == HWY_AVX3

// Moves the lanes of `mask` to the front. This is assembly because on AMD's cores the instruction waits for
// the register that it writes, which must therefore be the one that it reads.
HWY_INLINE Ints compress(Ints v, __mmask16 mask) {
  auto raw = v.raw;
  asm("vpcompressd %0, %0%{%1%}" : "+v"(raw) : "Yk"(mask));
  return Ints{raw};
}

// Most vectors of a sparse row have nothing to keep, so this first finds those that do.
inline size_t gather_positives(float* x, size_t length, size_t limit, uint16_t* indices) {
  constexpr size_t kMasks = kVectorBytes / sizeof(uint16_t);
  uint16_t masks[kLongestListedRow / kLanes + 2 * kMasks];  // a bit for each lane of each vector
  const size_t vectors = round_up(length, 64) / kLanes;
  clear_padding(x, length);
  size_t count = 0;
  for (size_t v = 0; v < vectors; v += 4) {
    const uint64_t bits = positive_bits(x + v * kLanes);
    std::memcpy(masks + v, &bits, sizeof bits);
    count += hwy::PopCount(bits);
  }
  if (count > limit) return count;

  const auto not_empty = [&](size_t first) HWY_ATTR {
    const __m512i some = hn::LoadN(kU16, masks + first, vectors - std::min(vectors, first)).raw;
    return uint64_t{_mm512_test_epi16_mask(some, some)};
  };
  constexpr hn::FixedTag<uint16_t, kLanes> kPlaces;
  size_t kept = 0;
  const float* next_row = x + row_stride<float>(length);  // most likely; it is only prefetched
  for (size_t first = 0; first < vectors; first += 2 * kMasks) {
    for (uint64_t left = not_empty(first) | not_empty(first + kMasks) << kMasks; left != 0;
         left &= left - 1) {
      const size_t v = first + hwy::Num0BitsBelowLS1Bit_Nonzero64(left);
      const uint16_t mask = masks[v];
      const Ints places = hn::Iota(kI32, 0) + hn::Set(kI32, static_cast<int32_t>(v * kLanes));
      store_quads(compress(load_quads(x + v * kLanes), mask), x + kept);
      hn::StoreU(hn::TruncateTo(kPlaces, hn::BitCast(kU32, compress(places, mask))), kPlaces, indices + kept);
      kept += hwy::PopCount(mask);
      __builtin_prefetch(next_row), __builtin_prefetch(next_row + kLanes), next_row += 2 * kLanes;
    }
  }
  return count;
}

#else

// Byte n of the result counts the set bits in bytes 0 to n.
HWY_INLINE uint64_t running_counts(uint64_t bits) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const uint64_t twos = bits - (bits >> 1 & 0x55 * kOnes);
  const uint64_t fours = (twos & 0x33 * kOnes) + (twos >> 2 & 0x33 * kOnes);
  return ((fours + (fours >> 4)) & 0x0f * kOnes) * kOnes;
}

// Eight indices are written at a time, needed or not, so that no branch depends on where the zeros are. The
// addresses are all worked out first, because some CPUs hold back a load until earlier stores have theirs.
inline size_t gather_positives(float* x, size_t length, size_t limit, uint16_t* indices) {
  constexpr size_t kWords = 16;
  constexpr hn::FixedTag<uint16_t, 8> kEight;
  constexpr hn::FixedTag<uint8_t, 8> kEightBytes;
  clear_padding(x, length);
  size_t count = 0;
  auto start = hn::Zero(kEight);
  for (size_t first = 0; first < length; first += 64 * kWords) {
    const size_t words = std::min(kWords, divide_up(length - first, 64));
    uint64_t bits[kWords], counts[kWords];
    for (size_t i = 0; i < words; ++i) {
      bits[i] = positive_bits(x + first + 64 * i);
      counts[i] = running_counts(bits[i]);
    }
    for (size_t i = 0; i < words; ++i) {
      uint16_t* const to = indices + count;
      const uint64_t word = bits[i], before = counts[i] << 8;
      count += counts[i] >> 56;
      if (count > limit) return count;
      ENC8_UNROLL
      for (size_t n = 0; n < 64; n += 8, start += hn::Set(kEight, 8)) {
        const auto places = hn::LoadU(kEightBytes, kBitPlaces[word >> n & 0xff].data());
        hn::StoreU(start + hn::PromoteTo(kEight, places), kEight, to + (before >> n & 0xff));
      }
    }
  }
  ENC8_UNROLL_BY_4
  for (size_t i = 0; i < count; ++i) x[i] = x[indices[i]];
  return count;
}

#endif
#endif

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
