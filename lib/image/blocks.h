#pragma once

// The inner loops of resizing, on blocks of 16 bytes. They need no more than a CPU's baseline vectors.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "image/filter.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace enc8::detail {

inline constexpr size_t kBlock = 16;

// Transposes 16 x 16 bytes. from(i) and to(i) return the address of row i.
template <class From, class To>
void transpose_block(const From& from, const To& to) {
  using Bytes = uint8_t __attribute__((vector_size(kBlock)));
  Bytes rows[kBlock];
  for (size_t i = 0; i < kBlock; ++i) std::memcpy(&rows[i], from(i), kBlock);
    // Each round rotates the eight bits of a byte's row and column by one.
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    Bytes mixed[kBlock];
    for (size_t i = 0; i < kBlock / 2; ++i) {
      const Bytes a = rows[i], b = rows[i + kBlock / 2];
      mixed[2 * i] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      mixed[2 * i + 1] =
          __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
    for (size_t i = 0; i < kBlock; ++i) rows[i] = mixed[i];
  }
  for (size_t i = 0; i < kBlock; ++i) std::memcpy(to(i), &rows[i], kBlock);
}

// A line of bytes, and its weight.
struct Term {
  const uint8_t* bytes;
  int32_t weight;
};

#if defined(__SSE2__)

// SSE2 multiplies pairs of 16-bit numbers and adds them, so each weight is split in two.
inline void add_terms(Term a, Term b, size_t length, int32_t* sums) {
  const auto pair = [](int32_t x, int32_t y) {
    return _mm_set1_epi32(static_cast<int32_t>((x & 0xFFFF) | static_cast<uint32_t>(y) << 16));
  };
  const __m128i high = pair(a.weight >> 8, b.weight >> 8), low = pair(a.weight & 0xFF, b.weight & 0xFF);
  const auto add = [&](__m128i pairs, __m128i* to) {
    const __m128i products =
        _mm_add_epi32(_mm_slli_epi32(_mm_madd_epi16(pairs, high), 8), _mm_madd_epi16(pairs, low));
    _mm_storeu_si128(to, _mm_add_epi32(_mm_loadu_si128(to), products));
  };
  const __m128i zero = _mm_setzero_si128();
  for (size_t i = 0; i < length; i += kBlock) {
    const __m128i x = _mm_loadu_si128(reinterpret_cast<const __m128i*>(a.bytes + i));
    const __m128i y = _mm_loadu_si128(reinterpret_cast<const __m128i*>(b.bytes + i));
    const __m128i front = _mm_unpacklo_epi8(x, y), back = _mm_unpackhi_epi8(x, y);
    auto* to = reinterpret_cast<__m128i*>(sums + i);
    add(_mm_unpacklo_epi8(front, zero), to);
    add(_mm_unpackhi_epi8(front, zero), to + 1);
    add(_mm_unpacklo_epi8(back, zero), to + 2);
    add(_mm_unpackhi_epi8(back, zero), to + 3);
  }
}

inline void narrow_sums(const int32_t* sums, size_t length, uint8_t* out) {
  const auto whole = [&](size_t i) {
    return _mm_srai_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(sums + i)), kWeightBits);
  };
  for (size_t i = 0; i < length; i += kBlock) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + i),
                     _mm_packus_epi16(_mm_packs_epi32(whole(i), whole(i + 4)),
                                      _mm_packs_epi32(whole(i + 8), whole(i + 12))));
  }
}

#else

// NEON has 32-bit products, and compilers find them in these loops.
inline void add_terms(Term a, Term b, size_t length, int32_t* __restrict sums) {
  for (size_t i = 0; i < length; ++i) sums[i] += a.bytes[i] * a.weight + b.bytes[i] * b.weight;
}

inline void narrow_sums(const int32_t* sums, size_t length, uint8_t* __restrict out) {
  for (size_t i = 0; i < length; ++i) {
    out[i] = static_cast<uint8_t>(std::clamp<int32_t>(sums[i] >> kWeightBits, 0, UINT8_MAX));
  }
}

#endif

// The rounded sum of term(input) over `taps`. `length` is a whole number of blocks, and `sums` is scratch.
template <class GetTerm>
[[gnu::always_inline]] inline void weighted_sum(Taps taps, const GetTerm& term, size_t length, int32_t* sums,
                                                uint8_t* out) {
  std::fill_n(sums, length, 1 << (kWeightBits - 1));
  const size_t end = taps.first + taps.count;
  for (size_t input = taps.first; input < end; input += 2) {
    const Term a = term(input);
    add_terms(a, input + 1 < end ? term(input + 1) : Term{a.bytes, 0}, length, sums);
  }
  narrow_sums(sums, length, out);
}

}  // namespace enc8::detail
