// The dense product for AVX2 and later. Each lane is one output, so a tile ends with no horizontal sums, and
// rows arrive unsigned, so the inner loop is loads and dot products alone.

#include "kernels/gemm.h"

#include <algorithm>
#include <utility>

#include "kernels/targets.h"
#include "kernels/x86/dot.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

constexpr Packing kPacking = kAvx512 ? kAvx512Packing : kAvx2Packing;
constexpr size_t kVectors = kPacking.nr / kLanes;
constexpr size_t kTileRows = kVnni ? 6 : 5;  // without VNNI, products need registers on their way to the sums
constexpr size_t kCacheLine = 64;

struct Tile {
  Rows<const uint8_t> bytes;
  const RowScale* scales;
  const std::byte* panel;
  size_t inputs;  // padded
  Rows<float> out;
  uintptr_t ahead;  // one cache line from here on is prefetched per step
};

template <size_t kRows>
void multiply_tile(const Tile& tile) {
  const std::byte* weights = tile.panel;
  Ints sums[kRows][kVectors];
  ENC8_UNROLL
  for (size_t r = 0; r < kRows; ++r) {
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      sums[r][v] = load_quads(weights + v * kVectorBytes) * hn::Set(kI32, tile.scales[r].zero_point);
    }
  }
  weights += kVectors * kVectorBytes;

  for (size_t k = 0; k < tile.inputs; k += 4, weights += kVectors * kVectorBytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may point past the arena, which a prefetch ignores
    __builtin_prefetch(reinterpret_cast<const void*>(tile.ahead + k * (kCacheLine / 4)), 0, 2);
    Ints columns[kVectors];
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) columns[v] = load_quads(weights + v * kVectorBytes);
    ENC8_UNROLL
    for (size_t r = 0; r < kRows; ++r) {
      const Ints quad = splat_quad(tile.bytes[r] + k);
      ENC8_UNROLL
      for (size_t v = 0; v < kVectors; ++v) add_dot(sums[r][v], quad, columns[v]);
    }
  }

  const auto* scales = reinterpret_cast<const float*>(weights);
  const Rows<float> out = tile.out;
  ENC8_UNROLL
  for (size_t r = 0; r < kRows; ++r) {
    const float row_scale = tile.scales[r].scale;
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      const float* at = scales + v * kLanes;
      store(dequantize_sums(sums[r][v], row_scale, at, at + kPacking.nr), out[r] + v * kLanes);
    }
  }
}

template <size_t... kIndices>
constexpr auto tiles_by_height(std::index_sequence<kIndices...>) {
  return std::array{multiply_tile<kIndices + 1>...};
}

}  // namespace

void multiply_dense(const ByteRows& rows, size_t count, const PackedMatrix& matrix, Rows<float> out) {
  static constexpr auto kTiles = tiles_by_height(std::make_index_sequence<kTileRows>());
  const size_t inputs = kPacking.padded_inputs(matrix.inputs);
  const size_t panel_bytes = kPacking.panel_bytes(matrix.inputs);
  const size_t tiles = divide_up(count, kTileRows);
  if (tiles == 0) return;
  // Tiles of even height, because a low one cannot hide the latency of its sums.
  const size_t low_height = count / tiles, high_tiles = count % tiles;

  const std::byte* panel = matrix.panels;
  for (size_t column = 0; column < matrix.outputs; column += kPacking.nr, panel += panel_bytes) {
    // The tiles share out the prefetch of the next panel. After the last comes the next matrix to be used.
    const uintptr_t next_panel = reinterpret_cast<uintptr_t>(panel) + panel_bytes;
    for (size_t tile = 0, row = 0; tile < tiles; ++tile) {
      const size_t height = low_height + (tile < high_tiles);
      kTiles[height - 1]({{rows.bytes[row], rows.bytes.stride},
                          rows.scales + row,
                          panel,
                          inputs,
                          {out[row] + column, out.stride},
                          next_panel + tile * (panel_bytes / tiles)});
      row += height;
    }
  }
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
