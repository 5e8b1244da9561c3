#pragma once

#include <cstddef>
#include <vector>

#include "convert/quantized_layer.h"

namespace enc8::tools {

// Moves some rounded weights by a step, so that their errors cancel on inputs that vary together. This is
// greedy coordinate descent on each output's noise, in blocks of 128 inputs. Where correlations are mild, it
// gains more than ShapedRounding does, and it keeps the bounds of both 8 and 7 bits.
class RoundingRefiner {
 public:
  // `samples` are finite inputs, after their gains and before their Hadamard transform. With none, or only
  // zeros, no weight moves.
  explicit RoundingRefiner(const Matrix& samples, HadamardTransform transform = {});

  // `exact` holds the weights that were rounded.
  void refine(const Matrix& exact, QuantizedLinear& rounded) const;

 private:
  std::vector<Matrix> moments_;  // for each block, the mean products of its transformed inputs
};

}  // namespace enc8::tools
