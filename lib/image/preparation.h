#pragma once

// From an image to the floats that a model such as ViT takes, as transformers' image processors do it.

#include <array>
#include <cstddef>
#include <span>

#include "image/resize.h"

namespace enc8::detail {

// Resize, crop, rescale and normalize, in that order.
struct Preparation {
  static constexpr size_t kMaxSide = 2048;  // of each size here

  ImageSize resized;         // zeros for no resizing
  size_t shortest_side = 0;  // if set, the image keeps its shape, and `resized` is not read
  Filter filter = Filter::kBilinear;
  ImageSize output;
  bool crop = false;  // to the centre; what lies outside the image is black
  // Where a crop cannot be centred exactly, it starts at the even pixel, as torchvision's does, or at the
  // lower.
  bool crop_at_even = false;
  double rescale = 1;
  std::array<float, 3> mean = {0, 0, 0};
  std::array<float, 3> deviation = {1, 1, 1};
};

// A preparation, with its scratch memory.
class Preparer {
 public:
  Preparer(MemoryPlan& plan, const Preparation& steps);

  // Checks its arguments, and writes (3, height, width) values.
  Status prepare(const Image& image, std::span<float> pixels) const;

 private:
  Result<ImageSize> resized_size(ImageSize photo) const;

  Preparation steps_;
  Resizer resizer_;
  Rows<uint8_t> band_;
  Rows<float> levels_;  // for each channel, what each byte becomes
};

}  // namespace enc8::detail
