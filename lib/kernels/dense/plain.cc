// The 8-bit product in plain C++. It reads the file's layout, so weights can stay in flash. Two rows by two
// outputs are as much as the 14 registers of a Cortex-M hold.

#include "kernels/dense/tile_runs.h"
#include "kernels/plain/quad.h"
#include "kernels/targets.h"

namespace enc8::detail::ENC8_TARGET {
namespace {

// Adds to sums[row][output]. Out of line, its loop has every register to itself.
[[gnu::noinline]] void add_products(const int8_t* upper, const int8_t* lower, const int8_t* weights,
                                    size_t quads, int32_t (&sums)[2][2]) {
  int32_t upper_left = sums[0][0], upper_right = sums[0][1], lower_left = sums[1][0],
          lower_right = sums[1][1];
  const int8_t* const end = weights + quads * kLine;
  do {
    const Quad a(upper), b(lower), left(weights);
    upper_left = a.add_dot(left, upper_left);
    lower_left = b.add_dot(left, lower_left);
    const Quad right(weights + 4);
    upper_right = a.add_dot(right, upper_right);
    lower_right = b.add_dot(right, lower_right);
    upper += 4, lower += 4;
  } while ((weights += kLine) != end);
  sums[0][0] = upper_left, sums[0][1] = upper_right, sums[1][0] = lower_left, sums[1][1] = lower_right;
}

struct Kernel {
  // A lone row takes both places.
  template <size_t kRows>
  static HWY_INLINE void multiply(const Tile& tile) {
    const TilePanel panel = tile.panel();
    const auto* negated_sums = reinterpret_cast<const int32_t*>(panel.negated_sums());
    const auto* weights = reinterpret_cast<const int8_t*>(panel.weights);
    const auto* upper = reinterpret_cast<const int8_t*>(tile.bytes[0]);
    const auto* lower = reinterpret_cast<const int8_t*>(tile.bytes[kRows - 1]);
    for (size_t first = 0; first < kFilePacking.nr; first += 2) {
      int32_t sums[2][2] = {};
      add_products(upper, lower, weights + 4 * first, tile.quads, sums);
      ENC8_UNROLL
      for (size_t n = 0; n < 2 * kRows; ++n) {
        const size_t row = n / 2, output = first + n % 2;
        const int32_t sum = sums[row][n % 2] + negated_sums[output] * tile.scales[row].zero_point;
        tile.out[row][output] = static_cast<float>(sum) * tile.scales[row].scale * panel.scales()[output] +
                                panel.scales()[kFilePacking.nr + output];
      }
    }
  }
};

constexpr Tiling kTiling = {.by_height = kByHeight<Kernel, 2>};

}  // namespace

constexpr GemmKernel kGemm = tiled_kernel<kTiling>(/*signed_rows=*/true);

}  // namespace enc8::detail::ENC8_TARGET
