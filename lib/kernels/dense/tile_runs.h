#pragma once

// Makes Tiling::by_height from a kernel for one tile. This is compiled for each target, so that the kernel is
// inlined into its run: a call for each tile would cost as much as 30 more inputs.

#include <array>
#include <utility>

#include "kernels/dense/tiles.h"
#include "kernels/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

template <class Kernel, size_t kRows>
void multiply_run(Tile& tile, size_t count) {
  do {
    Kernel::template multiply<kRows>(tile);
    tile.move_down(kRows);
  } while (--count > 0);
}

// For Kernel::multiply<1> to Kernel::multiply<kRows>.
template <class Kernel, size_t kRows>
inline constexpr auto kByHeight = []<size_t... kIndices>(std::index_sequence<kIndices...>) {
  return std::array<TileKernel, kRows>{multiply_run<Kernel, kIndices + 1>...};
}
(std::make_index_sequence<kRows>());

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
