#pragma once

// A ResNet's first steps: a 7 x 7 convolution with stride 2, ReLU, and a 3 x 3 maximum with stride 2.
//
// A photo's bytes are the product's rows as they are, because the weights have the normalizing folded in.

#include <array>
#include <cstddef>
#include <cstdint>

#include "nn/feature_map.h"
#include "nn/linear.h"
#include "nn/team.h"

namespace enc8::detail {

struct ResNetStem {
  static constexpr size_t kKernel = 7;
  static constexpr size_t kDepth = kKernel * kKernel * 3;  // ordered row, column, colour
  static constexpr size_t kStride = 4;

  size_t outputs = 0;
  Linear linear;
  std::array<uint8_t, 3> mean = {};  // the colour that normalizes to zero
};

// A photo in RGB, with the margin that the stem's convolution reads.
class FramedPhoto {
 public:
  FramedPhoto(MemoryPlan& memory, GridSize size);

  GridSize size() const { return size_; }
  Rows<uint8_t> inside() const { return framed_.from(kMargin, 3 * kMargin); }

  // The top left of the inputs of the convolution's output (y, x).
  Rows<const uint8_t> window(size_t y, size_t x) const { return framed_.from(2 * y, 3 * (2 * x)); }

  void paint_margin(const std::array<uint8_t, 3>& colour) const;

 private:
  static constexpr size_t kMargin = ResNetStem::kKernel / 2;

  GridSize size_;
  Rows<uint8_t> framed_;
};

// Makes the requests that `run_stem` will make of a worker.
void plan_stem_scratch(const ScratchPlan& plan, const ResNetStem& stem);

// Returns false if anything overflowed.
bool run_stem(const ResNetStem& stem, const FramedPhoto& photo, const FeatureMap& out, const Team& team);

}  // namespace enc8::detail
