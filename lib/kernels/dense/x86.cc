// The 8-bit product for AVX2 and later. Rows arrive unsigned, so the inner loop is loads and dot products
// alone.

#include <array>

#include "kernels/dense/x86_tile.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

constexpr size_t kPanels = kAvx512 ? 2 : 1;
constexpr size_t kVectors = kPanels * kVectorsPerLine;
// Without VNNI, products need registers on their way to the sums.
constexpr size_t kTileRows = kAvx512 ? 8 : kVnni ? 6 : 5;

struct Kernel {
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

constexpr Tiling kTiling = {.by_height = kByHeight<Kernel, kTileRows>, .panels = kPanels};

}  // namespace

#if HWY_TARGET == HWY_AVX2 && !ENC8_DOT
// Runs trade multiplications for additions, which pays where other pipes can take those.
static void multiply_in_runs_or_tiles(const GemmJob& job) {
  const bool done = (cpu_features() & cpu::kSpareAdders) != 0 && multiply_in_runs(job);
  if (!done) multiply_in_tiles(kTiling, job);
}

constexpr GemmKernel kGemm = {
    .multiply = multiply_in_runs_or_tiles, .signed_rows = false, .prepares_operands = true};
#else
constexpr GemmKernel kGemm = tiled_kernel<kTiling>(/*signed_rows=*/false);
#endif

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
