#pragma once

// An image between two convolutions: bytes, channels last, with a scale for each pixel. Every one follows a
// ReLU.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/memory_plan.h"
#include "kernels/convolution.h"
#include "nn/quantizer.h"
#include "nn/worker.h"

namespace enc8::detail {

struct GridSize {
  size_t cells() const { return height * width; }

  // After any of our convolutions or pools, which all pad by half their reach.
  GridSize strided(size_t stride) const { return {divide_up(height, stride), divide_up(width, stride)}; }

  size_t height = 0;
  size_t width = 0;
};

// A map is far larger than a core's caches. This asks for so many bytes, from `distance` past `pixel` on.
[[gnu::always_inline]] inline void prefetch_pixels(const uint8_t* pixel, size_t distance, size_t bytes) {
  const uintptr_t ahead = reinterpret_cast<uintptr_t>(pixel) + distance;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may point past the map, which a prefetch ignores
  for (size_t i = 0; i < bytes; i += 64) __builtin_prefetch(reinterpret_cast<const void*>(ahead + i));
}

struct FeatureMap {
  // Pixels follow each other with no gap, since they are what takes a detector's memory. The dense kernels
  // may read a little past the last.
  FeatureMap(MemoryPlan& memory, GridSize grid, size_t channel_count)
      : size(grid),
        channels(channel_count),
        pixels{{memory.array<uint8_t>(channels, size.cells() + 4), channels},
               memory.array<RowScale>(size.cells())} {}

  static size_t bytes_needed(GridSize size, size_t channels) {
    MemoryPlan counter;
    static_cast<void>(FeatureMap(counter, size, channels));
    return counter.bytes_needed();
  }

  // Chooses the form in which its pixels will be written.
  void round_for(const KernelSet& kernels, bool seven_bit_products) {
    seven_bits = seven_bit_products;
    const bool paired = seven_bits && kernels.seven_bits.round_paired;
    const auto zero = static_cast<uint8_t>(Quantizer::for_pixels(kernels, seven_bits).rounding.origin);
    code = paired ? PixelCode{seven_bits::kPairedOffset, 127} : PixelCode{zero};
  }

  // Zero outside the map. An index that has gone below 0 has wrapped around, and is outside too.
  Pixel at(size_t y, size_t x) const {
    if (y >= size.height || x >= size.width) return {pixels.bytes.first, 0};
    return {pixels.bytes[y * size.width + x], pixels.scales[y * size.width + x].scale};
  }

  GridSize size;
  size_t channels;
  ByteRows pixels;
  bool seven_bits = false;
  PixelCode code;
};

// Rounds max(x, 0) to pixels, for the kernels that will multiply them. An overflow marks the worker's first
// row.
class Rectifier {
 public:
  Rectifier(Worker& worker, size_t channels, bool seven_bits)
      : worker_(worker),
        quantize_(Quantizer::for_pixels(worker.kernels, seven_bits)),
        channels_(channels),
        group_(Quantizer::rows_at_once(channels)) {}

  // With a code, the pixels that are replaced are first added to x.
  void operator()(Rows<float> x, size_t count, const ByteRows& out,
                  const PixelCode* replaced = nullptr) const {
    const ConvolutionKernels& kernels = convolution_kernels(*worker_.kernels.rows);
    for (size_t first = 0; first < count; first += group_) {
      const size_t rows = std::min(group_, count - first);
      // The pixels after these are either the next group or the next tile.
      prefetch_pixels(out.bytes[first], Quantizer::kValuesAtOnce, rows * channels_);
      if (replaced) kernels.add_pixels(out.from(first), *replaced, rows, channels_, x.from(first));
      quantize_(x.from(first), rows, channels_, out.from(first));
    }
    for (size_t i = 0; i < count; ++i) worker_.expect_finite(0, out.scales[i].finite());
  }

 private:
  Worker& worker_;
  Quantizer quantize_;
  size_t channels_;
  size_t group_;
};

// How many entries at the start of a list, which is not empty, are consecutive pixels.
inline size_t pixel_run_length(std::span<const uint32_t> pixels) {
  size_t length = 1;
  while (length < pixels.size() && pixels[length] == pixels[length - 1] + 1) ++length;
  return length;
}

// Calls visit(first, count) for each such run of a list.
template <class Visit>
void for_each_pixel_run(std::span<const uint32_t> pixels, const Visit& visit) {
  for (size_t first = 0; first < pixels.size();) {
    const size_t count = pixel_run_length(pixels.subspan(first));
    visit(first, count);
    first += count;
  }
}

}  // namespace enc8::detail
