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

constexpr size_t kPanels = kAvx512 ? 4 : 1;  // side by side in a tile
constexpr size_t kTileOutputs = kPanels * kFilePacking.nr;
constexpr size_t kVectors = kTileOutputs / kLanes;
constexpr size_t kTileRows = kVnni ? 6 : 5;  // without VNNI, products need registers on their way to the sums
constexpr size_t kCacheLine = 64;

struct Tile {
  Rows<const uint8_t> bytes;
  const RowScale* scales;
  std::array<const std::byte*, kPanels> panels;
  size_t inputs;  // padded
  Rows<float> out;
  uintptr_t ahead;  // one cache line from here on is prefetched per step
};

template <size_t kRows>
void multiply_tile(const Tile& tile) {
  // A panel is a series of cache lines, each with 4 bytes for each of its outputs.
  const auto at = [panels = tile.panels](size_t line, size_t v) {
    return panels[v * kVectorBytes / kCacheLine] + line * kCacheLine + v * kVectorBytes % kCacheLine;
  };
  Ints sums[kRows][kVectors];
  ENC8_UNROLL
  for (size_t r = 0; r < kRows; ++r) {
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      sums[r][v] = load_quads(at(0, v)) * hn::Set(kI32, tile.scales[r].zero_point);
    }
  }

  size_t line = 1;
  for (size_t k = 0; k < tile.inputs; k += 4, ++line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may point past the arena, which a prefetch ignores
    __builtin_prefetch(reinterpret_cast<const void*>(tile.ahead + k * (kCacheLine / 4)), 0, 2);
    Ints columns[kVectors];
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) columns[v] = load_quads(at(line, v));
    ENC8_UNROLL
    for (size_t r = 0; r < kRows; ++r) {
      const Ints quad = splat_quad(tile.bytes[r] + k);
      ENC8_UNROLL
      for (size_t v = 0; v < kVectors; ++v) add_dot(sums[r][v], quad, columns[v]);
    }
  }

  const Rows<float> out = tile.out;
  ENC8_UNROLL
  for (size_t r = 0; r < kRows; ++r) {
    const float row_scale = tile.scales[r].scale;
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      const auto* scales = reinterpret_cast<const float*>(at(line, v));
      store(dequantize_sums(sums[r][v], row_scale, scales, scales + kFilePacking.nr), out[r] + v * kLanes);
    }
  }
}

template <size_t... kIndices>
constexpr auto tiles_by_height(std::index_sequence<kIndices...>) {
  return std::array{multiply_tile<kIndices + 1>...};
}

void multiply_dense(const ByteRows& rows, size_t count, const PackedMatrix& matrix, Rows<float> out) {
  static constexpr auto kTiles = tiles_by_height(std::make_index_sequence<kTileRows>());
  const size_t inputs = kFilePacking.padded_inputs(matrix.inputs);
  const size_t panel_bytes = kFilePacking.panel_bytes(matrix.inputs);
  const size_t tiles = divide_up(count, kTileRows);
  if (tiles == 0) return;
  // Tiles of even height, because a low one cannot hide the latency of its sums.
  const size_t low_height = count / tiles, high_tiles = count % tiles;

  const size_t last_panel = (matrix.outputs - 1) / kFilePacking.nr;
  for (size_t first = 0; first <= last_panel; first += kPanels) {
    // Past the matrix's edge, the last panel is repeated. Those results land in the padding of `out`.
    std::array<const std::byte*, kPanels> panels;
    for (size_t i = 0; i < kPanels; ++i)
      panels[i] = matrix.panels + std::min(first + i, last_panel) * panel_bytes;
    // The tiles share out the prefetch of the next panels. After the last comes the next matrix to be used.
    const uintptr_t next_panels = reinterpret_cast<uintptr_t>(panels.back()) + panel_bytes;
    for (size_t tile = 0, row = 0; tile < tiles; ++tile) {
      const size_t height = low_height + (tile < high_tiles);
      kTiles[height - 1]({rows.bytes.from(row), rows.scales + row, panels, inputs,
                          out.from(row, first * kFilePacking.nr),
                          next_panels + tile * (kPanels * panel_bytes / tiles)});
      row += height;
    }
  }
}

}  // namespace

const GemmKernel kGemm = {.multiply = multiply_dense, .signed_rows = false};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
