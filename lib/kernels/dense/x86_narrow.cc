// The 7-bit product for AVX2, and for AVX-512 without VNNI. Sums stay in int16 for a whole block, which saves
// the second of the two multiplications that 8 bits need for each vector.
//
// vpmaddubsw gives each output a lane for each group. The lane starts at its correction, minus the zero point
// times the group's weights, and so ends at the group's true dot product.

#include <algorithm>

#include "kernels/dense/x86_tile.h"
#include "kernels/seven_bits.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

constexpr size_t kPanels = kAvx512 ? 2 : 1;
constexpr size_t kVectors = kPanels * kVectorsPerLine;
constexpr size_t kTileRows = 6;
constexpr size_t kBlockQuads = seven_bits::kBlock / 4;
constexpr size_t kStepQuads = kAvx512 ? 1 : 2;  // for each turn of the inner loop

// Assembly, to fix the order: with two multiplications and then two additions, AMD's cores send fewer of the
// additions to the pipes that multiply.
HWY_INLINE void add_pairs(Ints (&sums)[kVectors], Ints bytes, const Ints (&weights)[kVectors]) {
  ENC8_UNROLL
  for (size_t v = 0; v < kVectors; v += 2) {
    auto first = sums[v].raw, second = sums[v + 1].raw;
    decltype(first) first_pairs, second_pairs;
    asm("vpmaddubsw %5, %4, %2; vpmaddubsw %6, %4, %3; vpaddw %2, %0, %0; vpaddw %3, %1, %1"
        : "+v"(first), "+v"(second), "=&v"(first_pairs), "=v"(second_pairs)
        : "v"(bytes.raw), "v"(weights[v].raw), "v"(weights[v + 1].raw));
    sums[v].raw = first;
    sums[v + 1].raw = second;
  }
}

struct Kernel {
  template <size_t kRows>
  static HWY_INLINE void multiply(const Tile& tile) {
    Ints totals[kRows][kVectors];
    ENC8_UNROLL
    for (size_t i = 0; i < kRows * kVectors; ++i) totals[i / kVectors][i % kVectors] = hn::Zero(kI32);

    Operands<kRows, kVectors> operands(tile);
    size_t quad = 0;
    do {
      Ints sums[kRows][kVectors];
      ENC8_UNROLL
      for (size_t i = 0; i < kRows * kVectors; ++i) {
        const size_t v = i % kVectors;
        sums[i / kVectors][v] = load_line(panel_of(tile, v).corrections, quad / kBlockQuads, v);
      }
      const size_t quads = std::min(kBlockQuads, tile.quads - quad);
      for (const std::byte* end = operands.position(quads - quads % kStepQuads); operands.position() != end;
           operands.advance(kStepQuads)) {
        operands.template prefetch<kStepQuads>();
        repeat<kStepQuads>([&](auto i) ENC8_INLINED { operands.template add_quad<i>(sums, add_pairs); });
      }
      if (quads % kStepQuads != 0) operands.add_quad(sums, add_pairs);
      ENC8_UNROLL
      for (size_t i = 0; i < kRows * kVectors; ++i) {
        const size_t r = i / kVectors, v = i % kVectors;
        totals[r][v] += hn::WidenMulPairwiseAdd(kI32, hn::BitCast(kI16, sums[r][v]), hn::Set(kI16, 1));
      }
    } while ((quad += kBlockQuads) < tile.quads);
    store_tile(totals, tile);
  }
};

constexpr Tiling kTiling = {.by_height = kByHeight<Kernel, kTileRows>, .panels = kPanels};

}  // namespace

constexpr GemmKernel kSevenBitGemm = tiled_kernel<kTiling>(/*signed_rows=*/false);

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
