#include "nn/convolution.h"

#include <algorithm>
#include <numeric>

namespace enc8::detail {
namespace {

constexpr size_t kMaxWindows = PixelTile::kMaxSize / kWinogradOutputs;

// With a dilation of d, the pixels that are d apart form a map of their own, on which the convolution is a
// plain one. So along each axis, every 2d pixels hold d windows, whose two outputs are d apart.
size_t windows_along(size_t length, size_t dilation) {
  return length / (2 * dilation) * dilation + std::min(length % (2 * dilation), dilation);
}

size_t first_output(size_t window, size_t dilation) {
  return window / dilation * 2 * dilation + window % dilation;
}

// Fills scratch.product with each point's row for one window, whose first output is at (y, x). The rows of
// one point are kMaxWindows apart from those of the next.
void transform_window(const Convolution& convolution, const FeatureMap& input, size_t y, size_t x,
                      size_t window, const ConvolutionScratch& scratch, Worker& worker) {
  const size_t step = convolution.dilation;
  std::array<Pixel, kWinogradPoints> inputs;
  for (size_t n = 0; n < kWinogradPoints; ++n)
    inputs[n] = input.at(y + (n / 4 - 1) * step, x + (n % 4 - 1) * step);
  convolution_kernels(*worker.kernels.rows).winograd_input(inputs, input.channels, scratch.unrounded);

  const ByteRows& rows = scratch.product.rows;
  static_assert(kWinogradPoints % kRowGroup == 0);
  for (size_t first = 0; first < kWinogradPoints; first += kRowGroup) {
    std::array<RowScale, kRowGroup> scales;
    const Rows<uint8_t> bytes = {rows.bytes[first * kMaxWindows + window], kMaxWindows * rows.bytes.stride};
    quantize_transformed(convolution.linears.front(), scratch.unrounded.from(first), kRowGroup,
                         {bytes, scales.data()}, worker.kernels);
    for (size_t n = 0; n < kRowGroup; ++n) {
      rows.scales[(first + n) * kMaxWindows + window] = scales[n];
      worker.expect_finite(0, scales[n].finite());
    }
  }
}

PixelTile convolve_windows(const Convolution& convolution, const FeatureMap& input, size_t first,
                           size_t windows, Rows<float> out, const ConvolutionScratch& scratch,
                           Worker& worker) {
  constexpr uint8_t kOutside = UINT8_MAX;
  const auto [height, width] = input.size;
  const size_t step = convolution.dilation, across = windows_along(width, step);
  PixelTile tile;
  std::array<std::array<uint8_t, kWinogradOutputs>, kMaxWindows> rows_of;  // each window's, in `out`
  for (size_t window = 0; window < windows; ++window) {
    const size_t top = first_output((first + window) / across, step),
                 left = first_output((first + window) % across, step);
    transform_window(convolution, input, top, left, window, scratch, worker);
    for (size_t n = 0; n < kWinogradOutputs; ++n) {
      const size_t y = top + n / 2 * step, x = left + n % 2 * step;
      const bool inside = y < height && x < width;
      rows_of[window][n] = inside ? static_cast<uint8_t>(tile.size) : kOutside;
      if (inside) tile.indices[tile.size++] = static_cast<uint32_t>(y * width + x);
    }
  }
  worker.stopwatch.lap(Stage::kWinograd);

  // A group of outputs at a time, so that the products stay in cache.
  const ConvolutionKernels& kernels = convolution_kernels(*worker.kernels.rows);
  const Linear* linear = convolution.linears.data();
  float* const discarded = scratch.points[kWinogradPoints * kMaxWindows];
  for (size_t channel = 0; channel < convolution.outputs; channel += kChannelGroup) {
    for (size_t point = 0; point < kWinogradPoints; ++point) {
      // A window's 16 products lie together, since they are read together.
      const Rows<float> products = {scratch.points[point], kWinogradPoints * scratch.points.stride};
      multiply_rows(*linear++, scratch.product, point * kMaxWindows, windows, products, worker,
                    Stage::kConvolve);
    }
    for (size_t window = 0; window < windows; ++window) {
      std::array<float*, kWinogradOutputs> places;
      for (size_t n = 0; n < kWinogradOutputs; ++n) {
        places[n] = rows_of[window][n] == kOutside ? discarded : out[rows_of[window][n]] + channel;
      }
      kernels.winograd_output(scratch.points.from(window * kWinogradPoints), places);
    }
    worker.stopwatch.lap(Stage::kWinograd);
  }
  return tile;
}

// Makes scratch.product's `row` the input of one output pixel.
void gather_inputs(const Convolution& convolution, const FeatureMap& input, size_t pixel, size_t row,
                   const ConvolutionScratch& scratch, Worker& worker) {
  const size_t across = input.size.strided(convolution.stride).width, channels = input.channels;
  const size_t y = pixel / across * convolution.stride, x = pixel % across * convolution.stride;
  const ByteRows out = scratch.product.rows.from(row);
  if (convolution.pointwise()) {
    const Pixel source = input.at(y, x);
    std::copy_n(source.bytes, channels, out.bytes.first);
    *out.scales = source.scale;
    return;
  }
  const ConvolutionKernels& kernels = convolution_kernels(*worker.kernels.rows);
  const size_t step = convolution.dilation;
  for (size_t n = 0; n < 9; ++n) {
    kernels.load_pixel(input.at(y + (n / 3 - 1) * step, x + (n % 3 - 1) * step), channels,
                       scratch.unrounded[0] + n * channels);
  }
  Rectifier(worker, convolution.depth(), convolution.linears.front().seven_bits())(scratch.unrounded[0],
                                                                                   nullptr, out);
}

bool are_consecutive(std::span<const uint32_t> pixels) {
  return std::ranges::adjacent_find(pixels, [](uint32_t a, uint32_t b) { return a + 1 != b; }) ==
         pixels.end();
}

}  // namespace

PixelTiling::PixelTiling(const ConvolutionShape& shape, GridSize output_size, size_t threads)
    : output(output_size),
      units(shape.winograd()
                ? windows_along(output.height, shape.dilation) * windows_along(output.width, shape.dilation)
                : output.cells()),
      tiles(std::min(
          units, round_up(divide_up(units, shape.winograd() ? kMaxWindows : PixelTile::kMaxSize), threads))) {
}

// As many as keep the inputs and the results, which are floats, within a quarter of a core's own cache.
size_t pixels_at_once(const ConvolutionShape& shape) {
  constexpr size_t kBytes = size_t{144} << 10;
  size_t count = PixelTile::kMaxSize;
  while (count > kMaxWindows && count * (shape.depth() + sizeof(float) * shape.outputs) > kBytes) count /= 2;
  return count;
}

ConvolutionScratch::ConvolutionScratch(const ScratchPlan& plan, const ConvolutionShape& shape) {
  MemoryPlan& memory = plan.memory;
  const size_t rows = shape.winograd() ? kMaxWindows : pixels_at_once(shape);
  const size_t points_per_row = shape.winograd() ? kWinogradPoints : 1;
  product = ProductScratch({memory, plan.kernels, points_per_row * rows}, shape.depth());
  memory.overlay([&] { unrounded = memory.padded_rows<float>(points_per_row, shape.depth()); },
                 [&] {
                   product.plan_spare({memory, plan.kernels, rows}, shape.depth());
                 });
  if (shape.winograd()) points = memory.padded_rows<float>(kWinogradPoints * kMaxWindows + 1, kChannelGroup);
}

void convolve_pixels(const Convolution& convolution, const FeatureMap& input,
                     std::span<const uint32_t> pixels, Rows<float> out, const ConvolutionScratch& scratch,
                     Worker& worker) {
  const size_t step = pixels_at_once(convolution);
  for (size_t first = 0; first < pixels.size(); first += step) {
    const std::span<const uint32_t> some = pixels.subspan(first, std::min(step, pixels.size() - first));
    ProductScratch product = scratch.product;
    if (convolution.pointwise() && convolution.stride == 1 && are_consecutive(some)) {
      product.rows = input.pixels.from(some.front());
    } else {
      for (size_t row = 0; row < some.size(); ++row)
        gather_inputs(convolution, input, some[row], row, scratch, worker);
      worker.stopwatch.lap(Stage::kPixels);
    }
    multiply_rows(convolution.linears.front(), product, 0, some.size(), out.from(first), worker,
                  Stage::kConvolve);
  }
}

PixelTile convolve_tile(const Convolution& convolution, const FeatureMap& input, const PixelTiling& tiling,
                        size_t tile, Rows<float> out, const ConvolutionScratch& scratch, Worker& worker) {
  const size_t low = tiling.units / tiling.tiles, high_tiles = tiling.units % tiling.tiles;
  const size_t first = tile * low + std::min(tile, high_tiles), count = low + (tile < high_tiles);
  if (convolution.winograd()) return convolve_windows(convolution, input, first, count, out, scratch, worker);

  PixelTile result;
  result.size = count;
  std::iota(result.indices.begin(), result.indices.begin() + count, static_cast<uint32_t>(first));
  convolve_pixels(convolution, input, result.pixels(), out, scratch, worker);
  return result;
}

}  // namespace enc8::detail
