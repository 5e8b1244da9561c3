#pragma once

// What the x86 tiles share. Each 32-bit lane is one output, so a tile ends with no horizontal sums.

#include <bit>

#include "kernels/dense/tile_runs.h"
#include "kernels/x86/dot.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

inline constexpr size_t kVectorsPerLine = kLine / kVectorBytes;

// A tile's vectors of outputs are counted across its panels.
HWY_INLINE TilePanel panel_of(const Tile& tile, size_t v) { return tile.panel(v / kVectorsPerLine); }
HWY_INLINE Ints load_line(const std::byte* lines, size_t line, size_t v) {
  return load_quads(lines + line * kLine + v % kVectorsPerLine * kVectorBytes);
}

// Column by column, since the scales and biases of all would not fit in registers beside the sums.
template <size_t kRows, size_t kVectors>
HWY_INLINE void store_tile(const Ints (&sums)[kRows][kVectors], const Tile& tile) {
  const RowScale* const row_scales = tile.scales;  // copies, which the stores cannot alias
  const Rows<float> out = tile.out;
  const size_t outputs_gap = tile.outputs_gap;
  ENC8_UNROLL
  for (size_t v = 0; v < kVectors; ++v) {
    const size_t lane = v % kVectorsPerLine * kLanes, column = v / kVectorsPerLine * outputs_gap + lane;
    const float* first = panel_of(tile, v).scales() + lane;
    const Floats scales = load(first), biases = load(first + kFilePacking.nr);
    ENC8_UNROLL
    for (size_t r = 0; r < kRows; ++r)
      store(dequantize_sums(sums[r][v], row_scales[r].scale, scales, biases), out[r] + column);
  }
}

// A tile's rows and weights, at one quad of its way along them. The addresses are spelled out, because GCC
// would keep one for each row and line, and run out of registers.
template <size_t kRows, size_t kVectors>
class Operands {
 public:
  HWY_INLINE explicit Operands(const Tile& tile) : rows_(tile.bytes), ahead_step_(tile.ahead_step) {
    ENC8_UNROLL
    for (size_t i = 0; i < kPanels; ++i) weights_[i] = tile.panel(i).weights, ahead_[i] = tile.ahead_of(0, i);
  }

  // A loop that runs until a position needs no counter.
  HWY_INLINE const std::byte* position(size_t quads_on = 0) const { return weights_[0] + quads_on * kLine; }

  HWY_INLINE void advance(size_t quads) {
    rows_.first = in_register(rows_.first + 4 * quads);
    ENC8_UNROLL
    for (size_t i = 0; i < kPanels; ++i) weights_[i] = in_register(weights_[i] + quads * kLine);
  }

  // Asks for as many lines as kQuads use up, which a lone tile needs, or for one of kParts of them. This is
  // assembly so that it stays where the kernel puts it.
  template <size_t kQuads, size_t kPart = 0, size_t kParts = 1>
  HWY_INLINE void prefetch() {
    constexpr int kLevel = kAvx512 ? 0 : 1;  // the nearest cache, or the second, which suits AVX2 better
    repeat<kQuads * kPanels>([&](auto i) ENC8_INLINED {
      if constexpr (i * kParts / (kQuads * kPanels) == kPart) {
        const uintptr_t ahead = ahead_[i / kQuads];
        asm volatile("prefetcht%c2 %c1(%0)" : : "r"(ahead), "i"(i % kQuads * kLine), "i"(kLevel));
        if (i % kQuads == kQuads - 1) ahead_[i / kQuads] = in_register(ahead + kQuads * ahead_step_);
      }
    });
  }

  HWY_INLINE Ints weights(size_t quad, size_t v) const {
    return load_line(weights_[v / kVectorsPerLine], quad, v);
  }

  // A row's quad in every lane. An address can multiply a register by a power of two, so only the odd
  // multiples of the stride take one.
  template <size_t kRow, size_t kQuad>
  HWY_INLINE Ints row() const {
    if constexpr (kRow == 0) {
      return splat_quad(rows_.first + 4 * kQuad);
    } else {
      constexpr size_t kPower = size_t{1} << std::countr_zero(kRow);
      decltype(Ints::raw) quad;
      asm("vpbroadcastd %c3(%1,%2,%c4), %0"
          : "=v"(quad)
          : "r"(rows_.first), "r"(kRow / kPower * rows_.stride), "i"(4 * kQuad), "i"(kPower));
      return Ints{quad};
    }
  }

  // Calls add(a row's sums, its quad in every lane, the weights) for each row.
  template <size_t kQuad = 0, class Add>
  HWY_INLINE void add_quad(Ints (&sums)[kRows][kVectors], const Add& add) const {
    Ints w[kVectors];
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) w[v] = weights(kQuad, v);
    repeat<kRows>([&](auto r) ENC8_INLINED { add(sums[r], row<r, kQuad>(), w); });
  }

 private:
  static constexpr size_t kPanels = kVectors / kVectorsPerLine;

  template <class T>
  HWY_INLINE static T in_register(T value) {
    asm volatile("" : "+r"(value));
    return value;
  }

  Rows<const uint8_t> rows_;
  const std::byte* weights_[kPanels];
  uintptr_t ahead_[kPanels];
  size_t ahead_step_;
};

template <size_t kVectors>
HWY_INLINE void add_dots(Ints (&sums)[kVectors], Ints bytes, const Ints (&weights)[kVectors]) {
  ENC8_UNROLL
  for (size_t v = 0; v < kVectors; ++v) add_dot(sums[v], bytes, weights[v]);
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
