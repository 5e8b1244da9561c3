#pragma once

// 3 x 3 convolutions with stride 1, by Winograd's F(2x2, 3x3). Each point of each window is rounded by
// itself.

#include <cstddef>

#include "nn/convolution.h"

namespace enc8::detail {

inline constexpr size_t kMaxWindows = PixelTile::kMaxSize / kWinogradOutputs;

// How many windows cover an axis of the output.
size_t windows_along(size_t length, size_t dilation);

// Writes a padded row of `out` for each output of up to kMaxWindows consecutive windows, and lists them.
PixelTile convolve_windows(const Convolution& convolution, const FeatureMap& input, size_t first,
                           size_t windows, Rows<float> out, const ConvolutionScratch& scratch,
                           Worker& worker);

}  // namespace enc8::detail
