#pragma once

// One block of a ResNet, in two passes:
//
//   middle = relu(first(x))
//   y = relu(third(relu(second(middle))) + shortcut(x))
//
// A basic block has no third convolution. Without a shortcut convolution, x itself is added and y replaces
// it.

#include <optional>

#include "nn/convolution.h"
#include "nn/team.h"

namespace enc8::detail {

struct ResidualBlock {
  size_t outputs() const { return third ? third->outputs : second.outputs; }
  GridSize middle_size(GridSize input) const { return input.strided(first.stride); }
  GridSize output_size(GridSize input) const { return middle_size(input).strided(second.stride); }

  bool needs_seven_bit_pixels() const {
    return first.needs_seven_bit_pixels() || (shortcut && shortcut->needs_seven_bit_pixels());
  }

  Convolution first, second;
  std::optional<Convolution> third, shortcut;  // both 1 x 1
};

// Makes the requests that `run_block` will make of a worker.
void plan_block_scratch(const ScratchPlan& plan, const ResidualBlock& block);

// `y` is `x` if the block has no shortcut convolution. Returns false if anything overflowed.
bool run_block(const ResidualBlock& block, const FeatureMap& x, const FeatureMap& middle, const FeatureMap& y,
               const Team& team);

}  // namespace enc8::detail
