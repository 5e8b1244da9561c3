#include "nn/convolution.h"

#include <algorithm>
#include <numeric>

#include "nn/winograd.h"

namespace enc8::detail {
namespace {

// Makes scratch.product's `row` the input of one output pixel.
void gather_inputs(const Convolution& convolution, const FeatureMap& input, size_t pixel, size_t row,
                   const ConvolutionScratch& scratch, Worker& worker) {
  const size_t across = input.size.strided(convolution.stride).width, channels = input.channels;
  const size_t y = pixel / across * convolution.stride, x = pixel % across * convolution.stride;
  const ByteRows out = scratch.product.rows.from(row);
  if (convolution.pointwise()) {
    const ByteRows source = input.pixels.from(y * input.size.width + x);
    prefetch_pixels(source.bytes.first, 4 * convolution.stride * channels, channels);
    std::copy_n(source.bytes.first, channels, out.bytes.first);
    *out.scales = *source.scales;
    return;
  }
  const ConvolutionKernels& kernels = convolution_kernels(*worker.kernels.rows);
  const size_t step = convolution.dilation;
  for (size_t n = 0; n < 9; ++n) {
    const Pixel source = input.at(y + (n / 3 - 1) * step, x + (n % 3 - 1) * step);
    if (n % 3 != 0) prefetch_pixels(source.bytes, 2 * convolution.stride * channels, channels);
    kernels.load_pixel(source, input.code, channels, scratch.unrounded[0] + n * channels);
  }
  Rectifier(worker, convolution.depth(), convolution.linears.front().seven_bits())(scratch.unrounded, 1, out);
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
  if (shape.winograd()) points = memory.padded_rows<float>(kWinogradPoints * kMaxWindows, kChannelGroup);
}

void convolve_pixels(const Convolution& convolution, const FeatureMap& input,
                     std::span<const uint32_t> pixels, Rows<float> out, const ConvolutionScratch& scratch,
                     Worker& worker) {
  const size_t step = pixels_at_once(convolution);
  for (size_t first = 0; first < pixels.size(); first += step) {
    const std::span<const uint32_t> some = pixels.subspan(first, std::min(step, pixels.size() - first));
    ProductScratch product = scratch.product;
    std::span<const uint8_t> upcoming;
    if (convolution.pointwise() && convolution.stride == 1 && pixel_run_length(some) == some.size()) {
      product.rows = input.pixels.from(some.front());
      const size_t next = some.back() + 1, count = std::min(step, input.size.cells() - next);
      if (fits_in_cache(convolution.inputs * convolution.outputs))
        upcoming = {input.pixels.bytes[next], count * input.channels};
    } else {
      for (size_t row = 0; row < some.size(); ++row)
        gather_inputs(convolution, input, some[row], row, scratch, worker);
      worker.stopwatch.lap(Stage::kPixels);
    }
    multiply_rows(convolution.linears.front(), product, 0, some.size(), out.from(first), worker,
                  Stage::kConvolve, upcoming);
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
