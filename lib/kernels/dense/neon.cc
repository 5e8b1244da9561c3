// The products for NEON without dot products. A vector of weights is 4 outputs by 4 inputs, and each half of
// it is multiplied by a row's quad into int16. Both kernels take two quads at a time.

#include <algorithm>

#include "kernels/dense/neon_tile.h"
#include "kernels/seven_bits.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

constexpr size_t kTileRows = 2;
constexpr size_t kVectors = HWY_ARCH_ARM_A64 ? 4 : 2;  // of outputs, whose sums fill half of the registers
constexpr size_t kPartOutputs = 4 * kVectors;

HWY_INLINE int16x8_t multiply_low(int8x16_t a, int8x16_t b) {
  return vmull_s8(vget_low_s8(a), vget_low_s8(b));
}
HWY_INLINE int16x8_t add_low_products(int16x8_t sums, int8x16_t a, int8x16_t b) {
  return vmlal_s8(sums, vget_low_s8(a), vget_low_s8(b));
}

// add_neighbours gives the sums of neighbouring lanes: those of `low`, then those of `high`.
#if HWY_ARCH_ARM_A64
HWY_INLINE int16x8_t multiply_high(int8x16_t a, int8x16_t b) { return vmull_high_s8(a, b); }
HWY_INLINE int16x8_t add_high_products(int16x8_t sums, int8x16_t a, int8x16_t b) {
  return vmlal_high_s8(sums, a, b);
}
HWY_INLINE int16x8_t add_neighbours(int16x8_t low, int16x8_t high) { return vpaddq_s16(low, high); }
HWY_INLINE int32x4_t add_neighbours(int32x4_t low, int32x4_t high) { return vpaddq_s32(low, high); }
#else
HWY_INLINE int16x8_t multiply_high(int8x16_t a, int8x16_t b) {
  return vmull_s8(vget_high_s8(a), vget_high_s8(b));
}
HWY_INLINE int16x8_t add_high_products(int16x8_t sums, int8x16_t a, int8x16_t b) {
  return vmlal_s8(sums, vget_high_s8(a), vget_high_s8(b));
}
HWY_INLINE int16x8_t add_neighbours(int16x8_t low, int16x8_t high) {
  return vcombine_s16(vpadd_s16(vget_low_s16(low), vget_high_s16(low)),
                      vpadd_s16(vget_low_s16(high), vget_high_s16(high)));
}
HWY_INLINE int32x4_t add_neighbours(int32x4_t low, int32x4_t high) {
  return vcombine_s32(vpadd_s32(vget_low_s32(low), vget_high_s32(low)),
                      vpadd_s32(vget_low_s32(high), vget_high_s32(high)));
}
#endif

// Two consecutive quads: of 4 outputs, or of one row 4 times over.
struct Pair {
  int8x16_t first, second;
};

// Calls add(vector, the rows' pairs, the weights' pair) for each two of `quads`. An odd last quad is paired
// with weights of zero.
template <size_t kRows, class Add>
HWY_INLINE void for_each_pair(Rows<const uint8_t> rows, const std::byte* weights, size_t quads,
                              const Add& add) {
  const auto step = [&](bool whole) HWY_ATTR __attribute__((always_inline)) {
    Pair x[kRows];
    ENC8_UNROLL
    for (size_t r = 0; r < kRows; ++r) {
      const int32x2_t both = pin(vreinterpret_s32_u8(vld1_u8(rows[r])));
      x[r] = {vreinterpretq_s8_s32(vdupq_lane_s32(both, 0)), vreinterpretq_s8_s32(vdupq_lane_s32(both, 1))};
    }
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      add(v, x,
          Pair{load_bytes(weights + 16 * v), whole ? load_bytes(weights + kLine + 16 * v) : vdupq_n_s8(0)});
    }
    rows.first += 8;
    weights += 2 * kLine;
  };
  for (size_t turns = quads / 4; turns > 0; --turns) {
    step(true);
    step(true);
  }
  if (quads % 4 >= 2) step(true);
  if (quads % 2 != 0) step(false);
}

// Two products of a byte and a weight within 127 fit int16, and are then added to int32.
struct EightBits {
  template <size_t kRows>
  static HWY_INLINE void multiply(const Tile& tile) {
    const TilePanel panel = tile.panel();
    for (size_t first = 0; first < kFilePacking.nr; first += kPartOutputs) {
      int32x4_t low[kRows][kVectors], high[kRows][kVectors];
      ENC8_UNROLL
      for (size_t i = 0; i < kRows * kVectors; ++i) {
        low[i / kVectors][i % kVectors] = high[i / kVectors][i % kVectors] = vdupq_n_s32(0);
      }
      const auto add = [&](size_t v, const Pair* x, Pair w) HWY_ATTR __attribute__((always_inline)) {
        int16x8_t lows[kRows], highs[kRows];
        ENC8_UNROLL
        for (size_t r = 0; r < kRows; ++r) {
          lows[r] = pin(multiply_low(x[r].first, w.first));
          highs[r] = pin(multiply_high(x[r].first, w.first));
        }
        ENC8_UNROLL
        for (size_t r = 0; r < kRows; ++r) {
          lows[r] = pin(add_low_products(lows[r], x[r].second, w.second));
          highs[r] = pin(add_high_products(highs[r], x[r].second, w.second));
        }
        ENC8_UNROLL
        for (size_t r = 0; r < kRows; ++r) {
          low[r][v] = pin(vpadalq_s16(low[r][v], lows[r]));
          high[r][v] = pin(vpadalq_s16(high[r][v], highs[r]));
        }
      };
      for_each_pair<kRows>(tile.bytes, panel.weights + 4 * first, tile.quads, add);

      const TileResults results(tile);
      ENC8_UNROLL
      for (size_t r = 0; r < kRows; ++r) {
        const RowScale row = tile.scales[r];
        ENC8_UNROLL
        for (size_t v = 0; v < kVectors; ++v) {
          const size_t output = first + 4 * v;
          const int32x4_t negated_sums = load_words(panel.negated_sums() + 4 * output);
          results.put(vmlaq_n_s32(add_neighbours(low[r][v], high[r][v]), negated_sums, row.zero_point),
                      row.scale, r, output);
        }
      }
    }
  }
};

// Winograd's identity halves the multiplications:
//
//   x0 w0 + x1 w1 = (x0 + w1) (x1 + w0) - x0 x1 - w0 w1
//
// Here x is the row's byte minus 64, so that both factors fit int8. Sums wrap in int16 for a whole block.
// They start at the row's own term, minus x0 x1, and the correction completes them: minus w0 w1, plus 64 less
// the zero point times the weights.
struct SevenBits {
  static constexpr size_t kBlockQuads = seven_bits::kBlock / 4;
  static constexpr size_t kTermBytes = 16;  // before each block of a prepared row
  static constexpr size_t kBlockBytes = kTermBytes + seven_bits::kBlock;

  // `length` is a multiple of 8. Bytes past the row's end may be anything, and meet weights of zero; they
  // only must not overflow.
  static HWY_INLINE void prepare_block(const uint8_t* bytes, size_t length, int8_t* block) {
    int16x8_t term = vdupq_n_s16(0);
#pragma GCC unroll 8
    for (size_t i = 0; i < length; i += 16) {
      const int8x16_t x = vsubq_s8(vandq_s8(load_bytes(bytes + i), vdupq_n_s8(127)), vdupq_n_s8(64));
      vst1q_s8(block + kTermBytes + i, x);
      const int32x4_t quads = vreinterpretq_s32_s8(x);
      const int32x2x2_t pairs =
          vuzp_s32(vget_low_s32(quads), i + 8 < length ? vget_high_s32(quads) : vdup_n_s32(0));
      term = vmlsl_s8(term, vreinterpret_s8_s32(pairs.val[0]), vreinterpret_s8_s32(pairs.val[1]));
    }
    vst1q_s8(block, vreinterpretq_s8_s16(vaddq_s16(term, vextq_s16(term, term, 4))));
  }

  static void prepare_rows(Rows<const uint8_t> rows, size_t height, size_t quads, std::byte* out) {
    const size_t length = round_up(4 * quads, 8);
    for (size_t r = 0; r < height; ++r) {
      auto* block = reinterpret_cast<int8_t*>(out + r * prepared_row_bytes(length));
      size_t i = 0;
      for (; i + seven_bits::kBlock <= length; i += seven_bits::kBlock, block += kBlockBytes) {
        prepare_block(rows[r] + i, seven_bits::kBlock, block);
      }
      if (i < length) prepare_block(rows[r] + i, length - i, block);
    }
  }

  template <size_t kRows>
  static HWY_INLINE void multiply(const Tile& tile) {
    const TilePanel panel = tile.panel();
    const size_t quads = tile.quads;
    for (size_t first = 0; first < kFilePacking.nr; first += kPartOutputs) {
      Rows<const uint8_t> rows = {reinterpret_cast<const uint8_t*>(tile.prepared.first),
                                  tile.prepared.stride};
      const std::byte* corrections = panel.corrections + 4 * first;
      int32x4_t totals[kRows][kVectors];
      ENC8_UNROLL
      for (size_t i = 0; i < kRows * kVectors; ++i) totals[i / kVectors][i % kVectors] = vdupq_n_s32(0);

      for (size_t quad = 0; quad < quads;
           quad += kBlockQuads, rows.first += kBlockBytes, corrections += kLine) {
        int16x8_t low[kRows][kVectors], high[kRows][kVectors];
        ENC8_UNROLL
        for (size_t i = 0; i < kRows * kVectors; ++i) {
          const size_t r = i / kVectors, v = i % kVectors;
          low[r][v] = high[r][v] = vreinterpretq_s16_s8(load_bytes(rows[r]));
        }
        const auto add = [&](size_t v, const Pair* x, Pair w) HWY_ATTR __attribute__((always_inline)) {
          ENC8_UNROLL
          for (size_t r = 0; r < kRows; ++r) {
            const int8x16_t a = pin(vaddq_s8(x[r].first, w.second)), b = pin(vaddq_s8(x[r].second, w.first));
            low[r][v] = pin(add_low_products(low[r][v], a, b));
            high[r][v] = pin(add_high_products(high[r][v], a, b));
          }
        };
        for_each_pair<kRows>(rows.from(0, kTermBytes), panel.weights + quad * kLine + 4 * first,
                             std::min(kBlockQuads, quads - quad), add);
        ENC8_UNROLL
        for (size_t i = 0; i < kRows * kVectors; ++i) {
          const size_t r = i / kVectors, v = i % kVectors;
          const int16x8_t correction = vreinterpretq_s16_s8(load_bytes(corrections + 16 * v));
          totals[r][v] =
              vpadalq_s16(totals[r][v], vaddq_s16(add_neighbours(low[r][v], high[r][v]), correction));
        }
      }

      const TileResults results(tile);
      ENC8_UNROLL
      for (size_t r = 0; r < kRows; ++r) {
        const float row_scale = tile.scales[r].scale;
        ENC8_UNROLL
        for (size_t v = 0; v < kVectors; ++v) results.put(totals[r][v], row_scale, r, first + 4 * v);
      }
    }
  }
};

constexpr Tiling kEightBits = {.by_height = kByHeight<EightBits, kTileRows>};
constexpr Tiling kSevenBits = {.by_height = kByHeight<SevenBits, kTileRows>,
                               .prepare_rows = SevenBits::prepare_rows};

}  // namespace

constexpr GemmKernel kGemm = tiled_kernel<kEightBits>(/*signed_rows=*/true);
constexpr GemmKernel kSevenBitGemm = tiled_kernel<kSevenBits>(/*signed_rows=*/false);

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
