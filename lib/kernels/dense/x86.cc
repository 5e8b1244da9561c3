// The 8-bit product for AVX2 and later. Rows arrive unsigned, so the inner loop is loads and dot products
// alone.

#include <array>

#include "kernels/dense/x86_tile.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

template <size_t kPanels>
struct Kernel {
  static constexpr size_t kVectors = kPanels * kVectorsPerLine;

  template <size_t kRows>
  static HWY_INLINE void multiply(const Tile& tile) {
    Ints sums[kRows][kVectors];
    ENC8_UNROLL
    for (size_t r = 0; r < kRows; ++r) {
      ENC8_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        sums[r][v] =
            load_line(panel_of(tile, v).negated_sums(), 0, v) * hn::Set(kI32, tile.scales[r].zero_point);
      }
    }
    Operands<kRows, kVectors> operands(tile);
    const std::byte* const end = operands.position(tile.quads);
    do {
      operands.template prefetch<1>();
      operands.add_quad(sums, add_dots<kVectors>);
      operands.advance(1);
    } while (operands.position() != end);
    store_tile(sums, tile);
  }
};

constexpr size_t kPanels = kAvx512 ? 2 : 1;
// Without VNNI, products need registers on their way to the sums.
constexpr size_t kTileRows = kAvx512 ? 8 : kVnni ? 6 : 5;
constexpr Tiling kTiling = {.by_height = kByHeight<Kernel<kPanels>, kTileRows>, .panels = kPanels};

#if ENC8_AVX512_VNNI
// Many rows are a little faster past four panels, if those stay in the nearest cache. To keep the code small,
// these tiles come in two heights only, which add up to any number from 20 on.
constexpr size_t kLow = 5, kHigh = 6;
constexpr std::array<TileKernel, kHigh> kWideTiles = [] {
  std::array<TileKernel, kHigh> by_height = {};
  by_height[kLow - 1] = multiply_run<Kernel<4>, kLow>;
  by_height[kHigh - 1] = multiply_run<Kernel<4>, kHigh>;
  return by_height;
}();
constexpr Tiling kWideTiling = {.by_height = kWideTiles, .panels = 4};

void multiply_in_best_tiles(const GemmJob& job) {
  const bool wide = job.count >= kLow * (kLow - 1) && job.matrix.inputs <= 512 && job.matrix.outputs >= 64;
  multiply_in_tiles(wide ? kWideTiling : kTiling, job);
}
#endif

}  // namespace

#if ENC8_AVX512_VNNI
constexpr GemmKernel kGemm = {.multiply = multiply_in_best_tiles, .signed_rows = false};
#else
constexpr GemmKernel kGemm = tiled_kernel<kTiling>(/*signed_rows=*/false);
#endif

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
