#include "nn/winograd.h"

#include <algorithm>
#include <array>

namespace enc8::detail {
namespace {

// Of a window's first output.
struct Corner {
  size_t y, x;
};

// With a dilation of d, the pixels that are d apart form a map of their own, on which the convolution is a
// plain one. So along each axis, every 2d pixels hold d windows, whose two outputs are d apart.
size_t first_output(size_t window, size_t dilation) {
  return 2 * window - (dilation == 1 ? 0 : window % dilation);
}

// Fills scratch.product with a row for each point of each window. The rows of one point are kMaxWindows apart
// from those of the next.
void transform_windows(const Convolution& convolution, const FeatureMap& input,
                       std::span<const Corner> corners, const ConvolutionScratch& scratch, Worker& worker) {
  const ConvolutionKernels& kernels = convolution_kernels(*worker.kernels.rows);
  const Quantizer quantize =
      Quantizer::for_any_sign(worker.kernels, convolution.linears.front().seven_bits());
  const ByteRows rows = scratch.product.rows;
  const FeatureMap map = input;  // a copy, which the stores cannot alias
  const size_t step = convolution.dilation;
  std::array<Pixel, kWinogradPoints> pixels;
  std::array<RowScale, kWinogradPoints> scales;
  bool finite = true;
  for (size_t window = 0; window < corners.size(); ++window) {
    const auto [top, left] = corners[window];
    for (size_t y = 0; y < 4; ++y) {
      for (size_t x = 0; x < 4; ++x) pixels[4 * y + x] = map.at(top + (y - 1) * step, left + (x - 1) * step);
      // The two pixels that the window after next adds to this row.
      prefetch_pixels(pixels[4 * y + 2].bytes, 4 * map.channels, 2 * map.channels);
    }
    kernels.winograd_input(pixels, map.code, map.channels, scratch.unrounded);
    quantize(scratch.unrounded, kWinogradPoints, map.channels,
             {{rows.bytes[window], kMaxWindows * rows.bytes.stride}, scales.data()});
    for (size_t n = 0; n < kWinogradPoints; ++n) {
      rows.scales[n * kMaxWindows + window] = scales[n];
      finite &= scales[n].finite();
    }
  }
  worker.expect_finite(0, finite);
}

}  // namespace

size_t windows_along(size_t length, size_t dilation) {
  return length / (2 * dilation) * dilation + std::min(length % (2 * dilation), dilation);
}

PixelTile convolve_windows(const Convolution& convolution, const FeatureMap& input, size_t first,
                           size_t windows, Rows<float> out, const ConvolutionScratch& scratch,
                           Worker& worker) {
  const auto [height, width] = input.size;
  const size_t step = convolution.dilation, across = windows_along(width, step);
  std::array<Corner, kMaxWindows> corners;
  for (size_t i = 0, row = first / across, column = first % across; i < windows; ++i) {
    corners[i] = {first_output(row, step), first_output(column, step)};
    if (++column == across) column = 0, ++row;
  }
  transform_windows(convolution, input, std::span(corners).first(windows), scratch, worker);

  // All upper outputs come before the lower ones, so that the pixels form long runs. Those outside the map go
  // to the last row, which the tile then does not need.
  PixelTile tile;
  std::array<std::array<float*, kWinogradOutputs>, kMaxWindows> places;
  for (size_t down = 0; down < 2; ++down) {
    for (size_t i = 0; i < 2 * windows; ++i) {
      const size_t y = corners[i / 2].y + down * step, x = corners[i / 2].x + i % 2 * step;
      const bool inside = y < height && x < width;
      places[i / 2][2 * down + i % 2] = out[inside ? tile.size : PixelTile::kMaxSize - 1];
      if (inside) tile.indices[tile.size++] = static_cast<uint32_t>(y * width + x);
    }
  }
  worker.stopwatch.lap(Stage::kWinograd);

  // A group of outputs at a time, so that the products stay in cache.
  const ConvolutionKernels& kernels = convolution_kernels(*worker.kernels.rows);
  const Linear* linear = convolution.linears.data();
  for (size_t channel = 0; channel < convolution.outputs; channel += kChannelGroup) {
    for (size_t point = 0; point < kWinogradPoints; ++point) {
      // A window's 16 products lie together, since they are read together.
      const Rows<float> products = {scratch.points[point], kWinogradPoints * scratch.points.stride};
      multiply_rows(*linear++, scratch.product, point * kMaxWindows, windows, products, worker,
                    Stage::kConvolve);
    }
    for (size_t i = 0; i < windows; ++i)
      kernels.winograd_output(scratch.points.from(i * kWinogradPoints), places[i], channel);
    worker.stopwatch.lap(Stage::kWinograd);
  }
  return tile;
}

}  // namespace enc8::detail
