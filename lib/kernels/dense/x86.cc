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
    const Operands<kRows, kVectors> operands(tile);
    size_t quad = 0;
    do {
      tile.prefetch(quad);
      operands.add_quad(quad, sums, add_dots<kVectors>);
    } while (++quad != tile.quads);
    store_tile(sums, tile);
  }
};

constexpr size_t kWidePanels = kAvx512 ? 4 : 1;
constexpr size_t kTileRows = kVnni ? 6 : 5;  // without VNNI, products need registers on their way to the sums
constexpr Tiling kTiling = {.by_height = kByHeight<Kernel<kWidePanels>, kTileRows>,
                            .panels = kWidePanels,
                            .prefetching_tiles = kWidePanels};

#if ENC8_AVX512_VNNI
// Two panels stay in the nearest cache where four would not, and few rows need fewer passes over them. To
// keep the code small, these tiles come in two heights only, which serve all but some small numbers of rows.
constexpr size_t kLow = 7, kHigh = 8;
constexpr std::array<TileKernel, kHigh> kTallTiles = [] {
  std::array<TileKernel, kHigh> by_height = {};
  by_height[kLow - 1] = multiply_run<Kernel<2>, kLow>;
  by_height[kHigh - 1] = multiply_run<Kernel<2>, kHigh>;
  return by_height;
}();
constexpr Tiling kTallTiling = {.by_height = kTallTiles, .panels = 2};

void multiply_in_best_tiles(const GemmJob& job) {
  const bool possible = job.count >= kLow * divide_up(job.count, kHigh);
  const bool prefetches_enough = job.count > kHigh || !job.from_memory;
  const bool better = prefetches_enough && (job.count <= 2 * kHigh || job.matrix.inputs > 512);
  multiply_in_tiles(possible && better ? kTallTiling : kTiling, job);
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
