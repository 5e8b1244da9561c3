#pragma once

// The dot products of simd/dot.h for x86, whose instructions multiply unsigned bytes by signed ones.

#include "kernels/simd/cells.h"
#include "kernels/simd/shuffles.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

inline constexpr bool kVnni = ENC8_DOT;
inline constexpr bool kAvx512 = HWY_TARGET == HWY_AVX3;

inline constexpr size_t kStripRows = kAvx512 ? 8 : 4;
inline constexpr size_t kTileVectors = 2;
inline constexpr bool kSignedWeights = false;
inline constexpr bool kPairedSteps = false;
// Without VNNI, widening every product would take twice the multiplications.
inline constexpr bool kNarrowSums = !kVnni && HWY_TARGET != HWY_SSE2;

template <Product kProduct>
inline constexpr uint8_t kRowBias = kProduct == Product::kScores ? 0x80 : 0;

#if HWY_TARGET == HWY_SSE2

HWY_INLINE void add_dot(Ints& sums, Ints unsigned_bytes, Ints signed_bytes) {
  const Shorts u = hn::BitCast(kI16, unsigned_bytes), s = hn::BitCast(kI16, signed_bytes);
  sums += hn::WidenMulPairwiseAdd(kI32, u & hn::Set(kI16, 0xff), hn::ShiftRight<8>(hn::ShiftLeft<8>(s))) +
          hn::WidenMulPairwiseAdd(kI32, hn::BitCast(kI16, hn::ShiftRight<8>(hn::BitCast(kU16, u))),
                                  hn::ShiftRight<8>(s));
}

HWY_INLINE void add_to_strip(Ints& sums, Ints unsigned_bytes, Ints signed_bytes) {
  add_dot(sums, unsigned_bytes, signed_bytes);
}

#else

// Two neighbouring products, which must not exceed int16 together.
HWY_INLINE Shorts multiply_pairs(Ints unsigned_bytes, Ints signed_bytes) {
  return hn::SatWidenMulPairwiseAdd(kI16, hn::BitCast(kU8, unsigned_bytes), hn::BitCast(kI8, signed_bytes));
}

// Adds each lane's four products, in pairs first unless there is VNNI.
// This is assembly because Highway's VNNI target demands extensions that Cascade Lake lacks, and because
// GCC 12 copies the accumulator around each use of an intrinsic.
HWY_INLINE void add_dot(Ints& sums, Ints unsigned_bytes, Ints signed_bytes) {
  auto raw = sums.raw;               // an operand that is a member would keep a tile's whole array in memory
  if constexpr (kVnni && kAvx512) {  // NOLINT(bugprone-branch-clone): the instructions differ
    asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(unsigned_bytes.raw), "v"(signed_bytes.raw));
  } else if constexpr (kVnni) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(raw) : "x"(unsigned_bytes.raw), "x"(signed_bytes.raw));
  } else {
    const Shorts pairs = multiply_pairs(unsigned_bytes, signed_bytes);
    asm("vpaddd %1, %0, %0" : "+v"(raw) : "v"(hn::WidenMulPairwiseAdd(kI32, pairs, hn::Set(kI16, 1)).raw));
  }
  sums.raw = raw;
}

// Narrow sums may wrap around on the way to a total that fits.
HWY_INLINE void add_to_strip(Ints& sums, Ints unsigned_bytes, Ints signed_bytes) {
  if constexpr (kNarrowSums) {
    auto raw = sums.raw;
    asm("vpaddw %1, %0, %0" : "+v"(raw) : "v"(multiply_pairs(unsigned_bytes, signed_bytes).raw));
    sums.raw = raw;
  } else {
    add_dot(sums, unsigned_bytes, signed_bytes);
  }
}

#endif

#if ENC8_AVX512_VNNI
HWY_INLINE Ints add_bytes(Ints a, Ints b) {
  return hn::BitCast(kI32, hn::BitCast(kU8, a) + hn::BitCast(kU8, b));
}

// Adds (x[0] + w[1]) (x[1] + w[0]) + x[2] w[2], where the second factors are signed.
// This is assembly, to fix the order: with the plain product between the additions, fewer of those go to the
// pipes that multiply.
HWY_INLINE void add_three_quads(Ints& sums, const Ints* x, const Ints* w) {
  auto raw = sums.raw;
  decltype(raw) first, second;
  asm volatile("vpaddb %7, %3, %1; vpdpbusd %8, %5, %0; vpaddb %6, %4, %2; vpdpbusd %2, %1, %0"
               : "+&v"(raw), "=&v"(first), "=&v"(second)
               : "v"(x[0].raw), "v"(x[1].raw), "v"(x[2].raw), "v"(w[0].raw), "v"(w[1].raw), "v"(w[2].raw));
  sums.raw = raw;
}
#endif

HWY_INLINE Ints cancel_bias(Rows<const float> columns, size_t steps) {
  Ints even = hn::Zero(kI32), odd = even;  // the scores wait for this, so it goes in two chains
  for (size_t step = 0; step < steps; step += 2) {
    add_to_strip(even, splat_byte(0x80), load_quads(columns[step]));
    add_to_strip(odd, splat_byte(0x80), load_quads(columns[step + 1]));
  }
  if (kNarrowSums) return hn::BitCast(kI32, hn::Neg(hn::BitCast(kI16, even) + hn::BitCast(kI16, odd)));
  return hn::Neg(even + odd);
}

template <Product kProduct, size_t kVectors>
class Strip {
 public:
  HWY_INLINE explicit Strip(const Ints (&starts)[kVectors]) {
    ENC8_UNROLL
    for (size_t n = 0; n < kStripRows * kVectors; ++n)
      sums_[n / kVectors][n % kVectors] = starts[n % kVectors];
  }

  HWY_INLINE void add(const Cells& rows, const Ints (&columns)[2][kVectors]) {
    ENC8_UNROLL
    for (size_t n = 0; n < 2 * kStripRows; ++n) {
      const size_t step = n / kStripRows, row = n % kStripRows;
      const Ints quad = splat_quad(rows.quad(row, step));
      ENC8_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        if constexpr (kProduct == Product::kScores) {
          add_to_strip(sums_[row][v], quad, columns[step][v]);
        } else {
          add_to_strip(sums_[row][v], columns[step][v], quad);
        }
      }
    }
  }

  HWY_INLINE Ints sums(size_t row, size_t v) const {
    if constexpr (!kNarrowSums) return sums_[row][v];
    return hn::WidenMulPairwiseAdd(kI32, hn::BitCast(kI16, sums_[row][v]), hn::Set(kI16, 1));
  }

 private:
  Ints sums_[kStripRows][kVectors];
};

// sums[j] += the sum over n of values[n] * rows[n], for bytes 4j..4j+3 of each 16.
HWY_INLINE void add_weighted_rows(Ints* sums, const uint8_t* values, const Ints (&rows)[4]) {
  Ints quads[4];
  interleave_bytes(rows, quads);
  ENC8_UNROLL
  for (size_t j = 0; j < 4; ++j) add_dot(sums[j], splat_quad(values), quads[j]);
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
