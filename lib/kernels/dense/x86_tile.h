#pragma once

// What the x86 tiles share. Each 32-bit lane is one output, so a tile ends with no horizontal sums.

#include "kernels/dense/tile_runs.h"
#include "kernels/x86/dot.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

inline constexpr size_t kVectorsPerLine = kLine / kVectorBytes;

// A tile's vectors of outputs are counted across its panels.
HWY_INLINE const TilePanel& panel_of(const Tile& tile, size_t v) { return tile.panels[v / kVectorsPerLine]; }
HWY_INLINE Ints load_line(const std::byte* lines, size_t line, size_t v) {
  return load_quads(lines + line * kLine + v % kVectorsPerLine * kVectorBytes);
}

// Column by column, since the scales and biases of all would not fit in registers beside the sums.
template <size_t kRows, size_t kVectors>
HWY_INLINE void store_tile(const Ints (&sums)[kRows][kVectors], const Tile& tile) {
  ENC8_UNROLL
  for (size_t v = 0; v < kVectors; ++v) {
    const float* first = panel_of(tile, v).scales + v % kVectorsPerLine * kLanes;
    const Floats scales = load(first), biases = load(first + kFilePacking.nr);
    ENC8_UNROLL
    for (size_t r = 0; r < kRows; ++r)
      store(dequantize_sums(sums[r][v], tile.scales[r].scale, scales, biases), tile.out[r] + v * kLanes);
  }
}

// A tile's rows and weights, quad by quad. Rows are indexed from their ends, so that a loop can count up to
// zero and needs no register for its bound.
template <size_t kRows, size_t kVectors>
class Operands {
 public:
  HWY_INLINE explicit Operands(const Tile& tile) : tile_(tile) {
    ENC8_UNROLL
    for (size_t r = 0; r < kRows; ++r) {
      const uint8_t* end = tile.bytes[r] + 4 * tile.quads;
      asm("" : "+r"(end));  // or else GCC adds the stride again for every load
      ends_[r] = end;
    }
  }

  // Calls add(a row's sums, its quad in every lane, the weights) for each row.
  template <class Add>
  HWY_INLINE void add_quad(size_t quad, Ints (&sums)[kRows][kVectors], const Add& add) const {
    Ints weights[kVectors];
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) weights[v] = load_line(panel_of(tile_, v).weights, quad, v);
    ENC8_UNROLL
    for (size_t r = 0; r < kRows; ++r)
      add(sums[r], splat_quad(ends_[r] + 4 * static_cast<ptrdiff_t>(quad - tile_.quads)), weights);
  }

 private:
  const Tile& tile_;
  const uint8_t* ends_[kRows];
};

template <size_t kVectors>
HWY_INLINE void add_dots(Ints (&sums)[kVectors], Ints bytes, const Ints (&weights)[kVectors]) {
  ENC8_UNROLL
  for (size_t v = 0; v < kVectors; ++v) add_dot(sums[v], bytes, weights[v]);
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
