#pragma once

// A ResNet, and the 1 x 1 convolution that turns its last map into a Transformer's tokens.

#include <cstddef>
#include <optional>
#include <span>

#include "nn/residual_block.h"
#include "nn/resnet_stem.h"

namespace enc8::detail {

struct ResNet {
  ResNetStem stem;
  std::span<const ResidualBlock> blocks;
  Convolution projection;
};

// The bytes that a photo's maps take at their peak, gathered block by block.
class ResNetMemory {
 public:
  explicit ResNetMemory(GridSize photo);
  void add(const ResidualBlock& block);

  size_t peak_bytes() const { return peak_bytes_; }
  // Of the last block's output.
  GridSize output_size() const { return size_; }
  size_t output_bytes() const { return output_bytes_; }

 private:
  GridSize size_;
  size_t photo_bytes_;  // until the first block
  size_t output_bytes_ = 0;
  size_t peak_bytes_ = 0;
};

// One photo's way through a ResNet. The current map lies at one end of `memory`, with a block's middle map
// beside it. A block that cannot work in place writes to the other end.
class ResNetRun {
 public:
  // `memory` has ResNetMemory::peak_bytes().
  ResNetRun(const ResNet& resnet, GridSize photo, std::span<std::byte> memory);

  // To be filled with the photo, in RGB.
  Rows<uint8_t> photo() const { return photo_.inside(); }

  // Runs the stem and the blocks. Returns false if anything overflowed.
  bool run(const Team& team);

  // After that: the last map's size, and the memory that it leaves free.
  GridSize output_size() const { return x_.size; }
  std::span<std::byte> free_memory() const { return beside_x(); }

  // Writes a token for each of the last map's pixels.
  void project(Rows<float> tokens, const Team& team) const;

 private:
  std::span<std::byte> beside_x() const;
  bool needs_seven_bit_pixels(size_t block) const;

  const ResNet& resnet_;
  std::span<std::byte> memory_;
  bool x_at_front_ = true;
  FeatureMap x_;
  FramedPhoto photo_;
};

// Makes the requests that ResNetRun::project will make of a worker.
void plan_projection_scratch(const ScratchPlan& plan, const ConvolutionShape& projection);

}  // namespace enc8::detail
