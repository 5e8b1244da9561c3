#pragma once

// Convolutions of 1 x 1 and 3 x 3, on the same dense kernels as a linear layer.
//
//   - With 1 x 1, a pixel's bytes are a row of the product as they are.
//   - 3 x 3 with stride 1 goes by Winograd's way, in winograd.h.
//   - 3 x 3 with a stride lays a pixel's nine inputs end to end, and rounds them to one scale.
//
// No scale is shared between two outputs' rows, so the results do not depend on how pixels fall into tiles.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "nn/feature_map.h"
#include "nn/linear.h"

namespace enc8::detail {

struct ConvolutionShape {
  bool pointwise() const { return kernel == 1; }
  bool winograd() const { return kernel == 3 && stride == 1; }
  size_t depth() const { return winograd() ? inputs : inputs * kernel * kernel; }

  size_t inputs = 0;
  size_t outputs = 0;
  size_t kernel = 1;
  size_t stride = 1;
  size_t dilation = 1;
};

struct Convolution : ConvolutionShape {
  // Whether it takes its input's bytes as they are, and they must keep the bounds of 7-bit rows.
  bool needs_seven_bit_pixels() const { return pointwise() && linears.front().seven_bits(); }

  // One; or for Winograd's way, one for each point of each kChannelGroup outputs.
  std::span<const Linear> linears;
};

// Some of a convolution's outputs, which one thread computes together.
struct PixelTile {
  static constexpr size_t kMaxSize = 120;  // a multiple of the heights of most dense kernels' tiles

  std::span<const uint32_t> pixels() const { return {indices.data(), size}; }

  std::array<uint32_t, kMaxSize> indices;  // in the output's grid
  size_t size = 0;
};

// How a convolution's outputs are cut into tiles.
struct PixelTiling {
  PixelTiling(const ConvolutionShape& shape, GridSize output, size_t threads);

  GridSize output;
  size_t units;  // pixels, or Winograd's windows
  size_t tiles;  // of nearly equal size
};

// For a convolution that is not Winograd's: how many pixels it takes at once.
size_t pixels_at_once(const ConvolutionShape& shape);

struct ConvolutionScratch {
  ConvolutionScratch() = default;
  ConvolutionScratch(const ScratchPlan& plan, const ConvolutionShape& shape);

  ProductScratch product;
  Rows<float> unrounded;  // the points of one window, or the nine inputs of one pixel
  Rows<float> points;     // Winograd's products, for each point of each window
};

// Writes a padded row of `out` for each pixel of a tile, and lists them. `out` has PixelTile::kMaxSize rows.
PixelTile convolve_tile(const Convolution& convolution, const FeatureMap& input, const PixelTiling& tiling,
                        size_t tile, Rows<float> out, const ConvolutionScratch& scratch, Worker& worker);

// The same for any pixels, of a convolution that is not Winograd's.
void convolve_pixels(const Convolution& convolution, const FeatureMap& input,
                     std::span<const uint32_t> pixels, Rows<float> out, const ConvolutionScratch& scratch,
                     Worker& worker);

}  // namespace enc8::detail
