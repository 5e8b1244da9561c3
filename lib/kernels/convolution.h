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

// A pixel after a ReLU. Its zero point is 0, or -128 if its bytes are signed.
struct Pixel {
  const uint8_t* bytes = nullptr;
  RowScale scale;
};

// Winograd's F(2x2, 3x3) turns a window of 4 x 4 inputs into 2 x 2 outputs, with 16 multiplications for each
// pair of channels where the plain way takes 36. All arrays of its points are row by row.
inline constexpr size_t kWinogradPoints = 16;
inline constexpr size_t kWinogradOutputs = 4;

struct ConvolutionKernels {
  void (*load_pixel)(const Pixel& pixel, size_t channels, float* out);
  void (*add_pixel)(const Pixel& pixel, size_t channels, float* sums);

  // Rounds max(x + addend, 0) to all 256 values of a byte. `addend` may be null, and its bytes may be `out`.
  // Overwrites `x`.
  RowScale (*store_pixel)(float* x, const Pixel* addend, size_t channels, bool to_signed, uint8_t* out);

  // The largest of `rows`, channel by channel.
  void (*maximum)(std::span<const float* const> rows, size_t channels, float* out);

  // Writes a row for each point.
  void (*winograd_input)(const std::array<Pixel, kWinogradPoints>& window, size_t channels, Rows<float> out);
  // Takes kChannelGroup products for each point.
  void (*winograd_output)(Rows<const float> products, const std::array<float*, kWinogradOutputs>& out);
};

// Those that were compiled for the same target as `rows`.
const ConvolutionKernels& convolution_kernels(const RowKernels& rows);

}  // namespace enc8::detail
