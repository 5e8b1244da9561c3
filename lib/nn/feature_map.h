#pragma once

// An image between two convolutions: bytes, channels last, with a scale for each pixel. Every one follows a
// ReLU.

#include <cstddef>
#include <cstdint>

#include "base/memory_plan.h"
#include "kernels/convolution.h"
#include "nn/worker.h"

namespace enc8::detail {

struct GridSize {
  size_t cells() const { return height * width; }

  // After any of our convolutions or pools, which all pad by half their reach.
  GridSize strided(size_t stride) const { return {divide_up(height, stride), divide_up(width, stride)}; }

  size_t height = 0;
  size_t width = 0;
};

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

  Pixel operator[](size_t index) const { return {pixels.bytes[index], pixels.scales[index]}; }

  // Zero outside the map. An index that has gone below 0 has wrapped around, and is outside too.
  Pixel at(size_t y, size_t x) const {
    return y < size.height && x < size.width ? (*this)[y * size.width + x] : Pixel{pixels.bytes.first};
  }

  GridSize size;
  size_t channels;
  ByteRows pixels;
  bool seven_bits = false;  // whether its pixels are to be rounded for 7-bit products
};

// Rounds max(x + addend, 0) into the first of `out`, for the kernels that will multiply it. `addend` may be
// null, or the pixel that is replaced. Overwrites `x`. An overflow marks the worker's first row.
class Rectifier {
 public:
  Rectifier(Worker& worker, size_t channels, bool seven_bits)
      : worker_(worker),
        kernels_(convolution_kernels(*worker.kernels.rows)),
        channels_(channels),
        seven_bits_(seven_bits) {}

  void operator()(float* x, const Pixel* addend, const ByteRows& out) const {
    if (seven_bits_) {
      const seven_bits::RowQuantizer& quantizer = *worker_.kernels.seven_bits.rows;
      if (addend) kernels_.add_pixel(*addend, channels_, x);
      *out.scales = quantizer.measure(x, channels_, /*rectify=*/true);
      quantizer.round(x, channels_, *out.scales, out.bytes.first);
    } else {
      *out.scales =
          kernels_.store_pixel(x, addend, channels_, worker_.kernels.gemm->signed_rows, out.bytes.first);
    }
    worker_.expect_finite(0, out.scales->finite());
  }

 private:
  Worker& worker_;
  const ConvolutionKernels& kernels_;
  size_t channels_;
  bool seven_bits_;
};

}  // namespace enc8::detail
