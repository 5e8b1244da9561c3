#pragma once

// What convolutions need besides the dense products. These kernels are not part of a KernelSet, so that an
// app that runs only an encoder does not link them.
//
// Channels come last, and are padded to a multiple of kChannelGroup. So a pixel is a row like any other, and
// these kernels touch exactly its channels.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/rows.h"

namespace enc8::detail {

inline constexpr size_t kChannelGroup = 64;

// A pixel after a ReLU.
struct Pixel {
  const uint8_t* bytes;
  float scale;
};

// A pixel's bytes are in the form that the next product takes. Each value is ((byte ^ flip) & mask) * scale.
struct PixelCode {
  uint8_t flip = 0;
  uint8_t mask = 255;
};

// Winograd's F(2x2, 3x3) turns a window of 4 x 4 inputs into 2 x 2 outputs, with 16 multiplications for each
// pair of channels where the plain way takes 36. All arrays of its points are row by row.
inline constexpr size_t kWinogradPoints = 16;
inline constexpr size_t kWinogradOutputs = 4;

struct ConvolutionKernels {
  void (*load_pixel)(Pixel pixel, PixelCode code, size_t channels, float* out);
  void (*add_pixels)(const ByteRows& pixels, PixelCode code, size_t count, size_t channels, Rows<float> sums);

  // The largest of `rows`, channel by channel.
  void (*maximum)(std::span<const float* const> rows, size_t channels, float* out);

  // Writes a row for each point.
  void (*winograd_input)(const std::array<Pixel, kWinogradPoints>& window, PixelCode code, size_t channels,
                         Rows<float> out);
  // Takes kChannelGroup products for each point, and writes the outputs from `first_channel` on.
  void (*winograd_output)(Rows<const float> products, const std::array<float*, kWinogradOutputs>& out,
                          size_t first_channel);
};

// Those that were compiled for the same target as `rows`.
const ConvolutionKernels& convolution_kernels(const RowKernels& rows);

}  // namespace enc8::detail
