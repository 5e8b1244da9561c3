// The product for ARM's smmla, which multiplies 2 rows by 2 outputs over 8 inputs. Both operands are first
// interleaved to suit it, the rows once and each panel once, so the inner loop is loads and smmla alone.

#include <algorithm>
#include <cstring>

#include "kernels/dense/neon_tile.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

constexpr size_t kTileRows = 6;
constexpr size_t kOutputPairs = kFilePacking.nr / 2;

HWY_INLINE void store_words(int32x4_t quads, void* to) {
  vst1q_u8(static_cast<uint8_t*>(to), vreinterpretq_u8_s32(quads));
}

HWY_INLINE int32x4_t low_halves(int32x4_t a, int32x4_t b) {
  return vreinterpretq_s32_s64(vzip1q_s64(vreinterpretq_s64_s32(a), vreinterpretq_s64_s32(b)));
}
HWY_INLINE int32x4_t high_halves(int32x4_t a, int32x4_t b) {
  return vreinterpretq_s32_s64(vzip2q_s64(vreinterpretq_s64_s32(a), vreinterpretq_s64_s32(b)));
}

// For each 8 inputs, those of every row in turn. An odd last row is doubled.
void prepare_rows(Rows<const uint8_t> rows, size_t height, size_t quads, std::byte* out) {
  const size_t step = round_up(height, 2) * 8;
  for (size_t r = 0; r < height; r += 2) {
    const uint8_t *first = rows[r], *second = rows[std::min(r + 1, height - 1)];
    std::byte* to = out + 8 * r;
    for (size_t i = 0; i < 4 * quads; i += 16, to += 2 * step) {
      const int32x4_t a = load_words(first + i), b = load_words(second + i);
      store_words(low_halves(a, b), to);
      store_words(high_halves(a, b), to + step);
    }
  }
}

// For each 8 inputs, those of every output in turn.
void prepare_weights(const std::byte* panel, size_t quads, std::byte* out) {
  std::memcpy(out, panel, kLine);
  const auto interleave = [&](size_t line, bool whole) __attribute__((always_inline)) {
    int32x4_t w0[4], w1[4];
    ENC8_UNROLL
    for (size_t v = 0; v < 4; ++v) {
      w0[v] = load_words(panel + line * kLine + 16 * v);
      w1[v] = whole ? load_words(panel + (line + 1) * kLine + 16 * v) : vdupq_n_s32(0);
    }
    ENC8_UNROLL
    for (size_t v = 0; v < 4; ++v) {
      store_words(vzip1q_s32(w0[v], w1[v]), out + line * kLine + 32 * v);
      store_words(vzip2q_s32(w0[v], w1[v]), out + line * kLine + 32 * v + 16);
    }
  };
  for (size_t line = 1; line < quads; line += 2) interleave(line, true);
  if (quads % 2 != 0) interleave(quads, false);
}

struct Kernel {
  template <size_t kRows>
  static HWY_INLINE void multiply(const Tile& tile) {
    constexpr size_t kRowPairs = divide_up(kRows, 2);
    const TilePanel panel = tile.panel();
    const RowScale* row_scales = tile.scales;
    int32x4_t sums[kRowPairs][kOutputPairs];  // each is the first row's two outputs, then the second's
    ENC8_UNROLL
    for (size_t p = 0; p < kRowPairs; ++p) {
      const int32x4_t zero_points =
          vcombine_s32(vdup_n_s32(row_scales[2 * p].zero_point),
                       vdup_n_s32(row_scales[std::min(2 * p + 1, kRows - 1)].zero_point));
      ENC8_UNROLL
      for (size_t v = 0; v < kOutputPairs; v += 2) {
        const int32x4_t negated_sums = load_words(panel.negated_sums() + 8 * v);
        sums[p][v] = vmulq_s32(low_halves(negated_sums, negated_sums), zero_points);
        sums[p][v + 1] = vmulq_s32(high_halves(negated_sums, negated_sums), zero_points);
      }
    }

    const std::byte *x = tile.prepared.first, *weights = panel.weights;
    const auto add_eight_inputs = [&]() __attribute__((always_inline)) {
      int8x16_t rows[kRowPairs];
      ENC8_UNROLL
      for (size_t p = 0; p < kRowPairs; ++p, x += 16) rows[p] = load_bytes(x);
      ENC8_UNROLL
      for (size_t v = 0; v < kOutputPairs; v += 2, weights += 32) {
        const int8x16_t outputs[2] = {load_bytes(weights), load_bytes(weights + 16)};
        ENC8_UNROLL
        for (size_t i = 0; i < 2 * kRowPairs; ++i) {
          int32x4_t& sum = sums[i / 2][v + i % 2];
          sum = pin(vmmlaq_s32(sum, rows[i / 2], outputs[i % 2]));
        }
      }
    };
    const size_t quads = round_up(tile.quads, 2);
    for (size_t quad = 0; quad + 4 <= quads; quad += 4) {
      prefetch(tile.ahead_of(quad));
      add_eight_inputs();
      add_eight_inputs();
    }
    if (quads % 4 != 0) add_eight_inputs();

    const TileResults results(tile);
    ENC8_UNROLL
    for (size_t r = 0; r < kRows; ++r) {
      const float row_scale = row_scales[r].scale;
      ENC8_UNROLL
      for (size_t v = 0; v < kOutputPairs; v += 2) {
        const int32x4_t row_sums =
            (r % 2 == 0 ? low_halves : high_halves)(sums[r / 2][v], sums[r / 2][v + 1]);
        results.put(row_sums, row_scale, r, 2 * v);
      }
    }
  }
};

constexpr Tiling kTiling = {.by_height = kByHeight<Kernel, kTileRows>,
                            .row_group = 2,
                            .prepare_rows = prepare_rows,
                            .prepare_weights = prepare_weights};

}  // namespace

constexpr GemmKernel kGemm = tiled_kernel<kTiling>(/*signed_rows=*/true);

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
