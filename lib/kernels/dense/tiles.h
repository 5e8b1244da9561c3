#pragma once

// What all our own dense kernels share: the cutting of a product into tiles whose sums fit in registers.
// A few panels stay in the nearest cache while every row passes by, so the weights come from memory once.

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/gemm.h"
#include "kernels/seven_bits.h"

namespace enc8::detail {

// A panel is a series of cache lines, each with 4 bytes for each of its outputs. The 4 weights of one output,
// and the 4 bytes of a row that they multiply, are a *quad*.
inline constexpr size_t kLine = kFilePacking.nr * kFilePacking.kr;

struct TilePanel {
  const std::byte* negated_sums() const { return weights - kLine; }

  const std::byte* weights;
  const float* scales;  // the biases follow
  const std::byte* corrections;
};

struct Tile {
  // Asks for this tile's share of the next panels, or of what else is upcoming, in step with its own
  // progress. GCC deletes a call that does nothing but prefetch, hence the forced inlining.
  [[gnu::always_inline]] void prefetch(size_t quad) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may point past the model, which a prefetch ignores
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + quad * ahead_step), 0, 2);
  }

  // To the next rows, and the same panels.
  void move_down(size_t height) {
    bytes = bytes.from(height);
    prepared = prepared.from(height);
    scales += height;
    out = out.from(height);
    ahead += quads * ahead_step;
  }

  Rows<const uint8_t> bytes;
  Rows<const std::byte> prepared;  // the same rows, as Tiling::prepare_rows left them
  const RowScale* scales;
  const TilePanel* panels;
  size_t quads;
  Rows<float> out;
  uintptr_t ahead;
  size_t ahead_step;
};

// Multiplies a *run*: `count` tiles of one height, from `first` down.
using TileKernel = void (*)(const Tile& first, size_t count);

struct Tiling {
  std::span<const TileKernel> by_height;  // for 1 row, 2 rows and so on
  size_t panels = 1;                      // side by side
  size_t row_group = 1;                   // tiles are multiples of this many rows high, but for the last
  size_t prefetching_tiles = 1;           // so many tiles together prefetch every line of the next panels
  seven_bits::Correction correction = {};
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
