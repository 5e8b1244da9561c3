#pragma once

// The dot products of simd/dot.h for ARM: with matrix products (i8mm), with dot products, or with neither.
// Highway has none of these operations.

#include "kernels/simd/cells.h"
#include "kernels/simd/shuffles.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

inline constexpr bool kNarrowSums = false;

HWY_INLINE int8x16_t as_signed(Ints quads) { return vreinterpretq_s8_s32(quads.raw); }
HWY_INLINE uint8x16_t as_unsigned(Ints quads) { return vreinterpretq_u8_s32(quads.raw); }

#if ENC8_DOT

// Adds to each lane the dot product of its quad with quad kLane of `cell`. Both are signed, or neither.
template <bool kSigned, int kLane>
HWY_INLINE int32x4_t add_dot(int32x4_t sums, Ints quads, Ints cell) {
#if HWY_ARCH_ARM_A64
  if (kSigned) return vdotq_laneq_s32(sums, as_signed(quads), as_signed(cell), kLane);
  return vreinterpretq_s32_u32(
      vdotq_laneq_u32(vreinterpretq_u32_s32(sums), as_unsigned(quads), as_unsigned(cell), kLane));
#else
  // Highway must be compiled for ARMv7, so only the assembler is told of the extension, and only here.
#if defined(__clang__)
#define ENC8_ALLOW_DOT ".arch armv8.4-a; .fpu neon-fp-armv8\n"
#else
#define ENC8_ALLOW_DOT ".arch armv8.2-a; .fpu neon-fp-armv8; .arch_extension dotprod\n"
#endif
#define ENC8_ASSEMBLE_DOT(instruction)                                                 \
  asm(ENC8_ALLOW_DOT instruction " %q0, %q1, %P2[%c3]\n.arch armv7-a; .fpu neon-vfpv4" \
      : "+w"(sums)                                                                     \
      : "w"(quads.raw), "t"(half), "i"(kLane % 2))
  const int32x2_t half = kLane < 2 ? vget_low_s32(cell.raw) : vget_high_s32(cell.raw);
  if constexpr (kSigned) {
    ENC8_ASSEMBLE_DOT("vsdot.s8");
  } else {
    ENC8_ASSEMBLE_DOT("vudot.u8");
  }
  return sums;
#endif
}

#endif

#if ENC8_DOT && HWY_ARCH_ARM_A64 && defined(__ARM_FEATURE_MATMUL_INT8)

inline constexpr size_t kStripRows = 8;
inline constexpr size_t kTileVectors = 2;
inline constexpr bool kPairedSteps = true;  // an operand is two rows, or two queries, by eight bytes
inline constexpr bool kSignedWeights = false;

template <Product>
inline constexpr uint8_t kRowBias = 0;
HWY_INLINE Ints cancel_bias(Rows<const float>, size_t) { return hn::Zero(kI32); }

template <Product kProduct, size_t kVectors>
class Strip {
 public:
  // With no bias, all lanes start from the same value.
  HWY_INLINE explicit Strip(const Ints (&starts)[kVectors]) {
    ENC8_UNROLL
    for (size_t n = 0; n < kStripRows * kVectors; ++n)
      sums_[n / (2 * kVectors)][n % (2 * kVectors)] = starts[0].raw;
  }

  HWY_INLINE void add(const Cells& rows, const Ints (&columns)[2][kVectors]) {
    ENC8_UNROLL
    for (size_t pair = 0; pair < kStripRows / 2; ++pair) {
      const int8x16_t two_rows = vld1q_s8(rows.quad(pair / 2 * 4, pair % 2));
      ENC8_UNROLL
      for (size_t n = 0; n < 2 * kVectors; ++n) {
        const Ints two_queries = columns[n % 2][n / 2];
        int32x4_t& sums = sums_[pair][n];
        sums = kProduct == Product::kScores ? vmmlaq_s32(sums, as_signed(two_queries), two_rows)
                                            : vusmmlaq_s32(sums, as_unsigned(two_queries), two_rows);
      }
    }
  }

  HWY_INLINE Ints sums(size_t row, size_t v) const {
    const int32x4_t lower = sums_[row / 2][2 * v], upper = sums_[row / 2][2 * v + 1];
    return Ints(row % 2 == 0 ? vuzp1q_s32(lower, upper) : vuzp2q_s32(lower, upper));
  }

 private:
  int32x4_t sums_[kStripRows / 2][2 * kVectors];  // each is two queries by two rows
};

#elif ENC8_DOT

inline constexpr size_t kStripRows = HWY_ARCH_ARM_A64 ? 8 : 4;
inline constexpr size_t kTileVectors = 2;
inline constexpr bool kPairedSteps = false;
inline constexpr bool kSignedWeights = false;

// Both operands must be signed, or both unsigned.
template <Product kProduct>
inline constexpr uint8_t kRowBias = kProduct == Product::kValues ? 0x80 : 0;

HWY_INLINE Ints cancel_bias(Rows<const float> columns, size_t steps) {
  const Ints bias = hn::BitCast(kI32, hn::Set(kU8, 0x80));
  int32x4_t even = vdupq_n_s32(0), odd = even;
  for (size_t step = 0; step < steps; step += 2) {
    even = add_dot<false, 0>(even, load_quads(columns[step]), bias);
    odd = add_dot<false, 0>(odd, load_quads(columns[step + 1]), bias);
  }
  return hn::Neg(Ints(even) + Ints(odd));
}

template <Product kProduct, size_t kVectors>
class Strip {
 public:
  HWY_INLINE explicit Strip(const Ints (&starts)[kVectors]) {
    ENC8_UNROLL
    for (size_t n = 0; n < kStripRows * kVectors; ++n)
      sums_[n / kVectors][n % kVectors] = starts[n % kVectors].raw;
  }

  HWY_INLINE void add(const Cells& rows, const Ints (&columns)[2][kVectors]) {
    ENC8_UNROLL
    for (size_t step = 0; step < 2; ++step) {
      ENC8_UNROLL
      for (size_t row = 0; row < kStripRows; row += 4) {
        const Ints cell = load_quads(rows.quad(row, step));
        ENC8_UNROLL
        for (size_t v = 0; v < kVectors; ++v) {
          sums_[row][v] = add_dot<kSigned, 0>(sums_[row][v], columns[step][v], cell);
          sums_[row + 1][v] = add_dot<kSigned, 1>(sums_[row + 1][v], columns[step][v], cell);
          sums_[row + 2][v] = add_dot<kSigned, 2>(sums_[row + 2][v], columns[step][v], cell);
          sums_[row + 3][v] = add_dot<kSigned, 3>(sums_[row + 3][v], columns[step][v], cell);
        }
      }
    }
  }

  HWY_INLINE Ints sums(size_t row, size_t v) const { return Ints(sums_[row][v]); }

 private:
  static constexpr bool kSigned = kProduct == Product::kScores;

  int32x4_t sums_[kStripRows][kVectors];
};

#else

inline constexpr size_t kStripRows = 4;
inline constexpr size_t kTileVectors = HWY_ARCH_ARM_A64 ? 2 : 1;
inline constexpr bool kPairedSteps = false;
inline constexpr bool kSignedWeights = true;  // two products of unsigned bytes would not fit 16 bits

template <Product>
inline constexpr uint8_t kRowBias = 0;
HWY_INLINE Ints cancel_bias(Rows<const float>, size_t) { return hn::Zero(kI32); }

// a * b + c * d in int16, for the lower eight bytes and for the upper.
HWY_INLINE int16x8x2_t multiply_twice(int8x16_t a, int8x16_t b, int8x16_t c, int8x16_t d) {
  const int16x8_t lower = vmlal_s8(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vget_low_s8(c), vget_low_s8(d));
#if HWY_ARCH_ARM_A64
  return {lower, vmlal_high_s8(vmull_high_s8(a, b), c, d)};
#else
  return {lower, vmlal_s8(vmull_s8(vget_high_s8(a), vget_high_s8(b)), vget_high_s8(c), vget_high_s8(d))};
#endif
}

template <Product kProduct, size_t kVectors>
class Strip {
 public:
  // With no bias, all lanes start from the same even value.
  HWY_INLINE explicit Strip(const Ints (&starts)[kVectors]) {
    const int32x4_t half = vshrq_n_s32(starts[0].raw, 1);
    ENC8_UNROLL
    for (size_t n = 0; n < 2 * kStripRows * kVectors; ++n)
      sums_[n / 2 / kVectors][n / 2 % kVectors][n % 2] = half;
  }

  HWY_INLINE void add(const Cells& rows, const Ints (&columns)[2][kVectors]) {
    const Ints cells[2] = {load_quads(rows.quad(0, 0)), load_quads(rows.quad(0, 1))};
    if constexpr (kProduct == Product::kValues) {
      row_sums_ = vpadalq_s8(vpadalq_s8(row_sums_, as_signed(cells[0])), as_signed(cells[1]));
    }
    ENC8_UNROLL
    for (size_t row = 0; row < kStripRows; ++row) {
      const int8x16_t first = as_signed(hn::Set(kI32, cells[0].raw[row]));
      const int8x16_t second = as_signed(hn::Set(kI32, cells[1].raw[row]));
      ENC8_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        const int16x8x2_t products =
            multiply_twice(as_signed(columns[0][v]), first, as_signed(columns[1][v]), second);
        sums_[row][v][0] = vpadalq_s16(sums_[row][v][0], products.val[0]);
        sums_[row][v][1] = vpadalq_s16(sums_[row][v][1], products.val[1]);
      }
    }
  }

  HWY_INLINE Ints sums(size_t row, size_t v) const {
    const int32x4_t lower = sums_[row][v][0], upper = sums_[row][v][1];
#if HWY_ARCH_ARM_A64
    const Ints products(vpaddq_s32(lower, upper));
#else
    const Ints products(vcombine_s32(vpadd_s32(vget_low_s32(lower), vget_high_s32(lower)),
                                     vpadd_s32(vget_low_s32(upper), vget_high_s32(upper))));
#endif
    if constexpr (kProduct == Product::kScores) return products;
    const int32x4_t shortfalls = vshlq_n_s32(vpaddlq_s16(row_sums_), 7);
    return products + hn::Set(kI32, shortfalls[row]);
  }

 private:
  int32x4_t sums_[kStripRows][kVectors][2];  // two lanes for each query
  int16x8_t row_sums_ = vdupq_n_s16(0);      // two lanes for each row
};

#endif

// sums[j] += the sum over n of values[n] * rows[n], for bytes 4j..4j+3. The values are at most 127.
HWY_INLINE void add_weighted_rows(Ints* sums, const uint8_t* values, const Ints (&rows)[4]) {
#if ENC8_DOT
  Ints quads[4];
  interleave_bytes(rows, quads);
  ENC8_UNROLL
  for (size_t j = 0; j < 4; ++j) {
    sums[j] = Ints(add_dot<true, 0>(sums[j].raw, quads[j], splat_quad(values)));
  }
#else
  const auto value = [=](size_t n) { return vdupq_n_s8(static_cast<int8_t>(values[n])); };
  ENC8_UNROLL
  for (size_t n = 0; n < 4; n += 2) {
    const int16x8x2_t products =
        multiply_twice(as_signed(rows[n]), value(n), as_signed(rows[n + 1]), value(n + 1));
    ENC8_UNROLL
    for (size_t j = 0; j < 4; ++j) {
      const int16x8_t eight = products.val[j / 2];
      sums[j] = Ints(vaddw_s16(sums[j].raw, j % 2 == 0 ? vget_low_s16(eight) : vget_high_s16(eight)));
    }
  }
#endif
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
