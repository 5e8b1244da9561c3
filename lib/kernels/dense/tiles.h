#pragma once

// What all our own dense kernels share: the cutting of a product into tiles whose sums fit in registers.
// A panel or two stay in the nearest cache while every row passes by, so the weights come from memory once.

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/gemm.h"

namespace enc8::detail {

// A panel is a series of cache lines, each with 4 bytes for each of its outputs. The 4 weights of one output,
// and the 4 bytes of a row that they multiply, are a *quad*.
inline constexpr size_t kLine = kFilePacking.nr * kFilePacking.kr;

struct TilePanel {
  const std::byte* negated_sums() const { return weights - kLine; }
  const float* scales() const { return reinterpret_cast<const float*>(floats); }  // the biases follow

  const std::byte* weights = nullptr;
  const std::byte* floats = nullptr;
  const std::byte* corrections = nullptr;
};

// To the second cache. The address may lie past the model, which a prefetch ignores. GCC deletes a call that
// does nothing but prefetch, hence the forced inlining.
[[gnu::always_inline]] inline void prefetch(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
}

// Some rows, and a *group* of one or two panels. One Tile moves over the whole product.
struct Tile {
  TilePanel panel(size_t i = 0) const {
    return {first_panel.weights + i * panels_gap, first_panel.floats + i * panels_gap,
            first_panel.corrections + i * corrections_gap};
  }

  // What a kernel that has come to `quad` is to prefetch, for its ith panel. That is its share of the weights
  // to come, or of what else is upcoming.
  uintptr_t ahead_of(size_t quad, size_t i = 0) const { return ahead + quad * ahead_step + i * ahead_gap; }

  // To the next rows, and the same panels.
  void move_down(size_t height) {
    bytes.first = bytes[height];
    prepared.first = prepared[height];
    scales += height;
    out.first = out[height];
    ahead += ahead_per_tile;
  }

  Rows<const uint8_t> bytes;
  Rows<const std::byte> prepared;  // the same rows, as Tiling::prepare_rows left them
  const RowScale* scales = nullptr;
  Rows<float> out;  // from the first panel's first output
  size_t quads = 0;
  TilePanel first_panel = {};
  uintptr_t ahead = 0;
  size_t ahead_step = 0, ahead_per_tile = 0;
  size_t panels_gap = 0, corrections_gap = 0, outputs_gap = 0, ahead_gap = 0;  // to the second panel
};

// Multiplies a *run*: `count` tiles of one height. It moves `tile` down past them.
using TileKernel = void (*)(Tile& tile, size_t count);

struct Tiling {
  std::span<const TileKernel> by_height;  // for 1 row, 2 rows and so on
  size_t panels = 1;                      // in a group: 1 or 2
  size_t row_group = 1;                   // tiles are multiples of this many rows high, but for the last
  // Optional. Rewrites one tile's rows in prepared_row_bytes() each, counting whole groups.
  void (*prepare_rows)(Rows<const uint8_t> bytes, size_t height, size_t quads, std::byte* out) = nullptr;
  // Optional. Rewrites a panel's sums and weights in prepared_panel_bytes(), for tiles of one panel.
  void (*prepare_weights)(const std::byte* panel, size_t quads, std::byte* out) = nullptr;
};

void multiply_in_tiles(const Tiling& tiling, const GemmJob& job);

template <const Tiling& kTiling>
constexpr GemmKernel tiled_kernel(bool signed_rows) {
  return {.multiply = [](const GemmJob& job) { multiply_in_tiles(kTiling, job); },
          .signed_rows = signed_rows,
          .prepares_operands = kTiling.prepare_rows != nullptr};
}

}  // namespace enc8::detail
