#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace enc8::tools {

// Rounds weights whose inputs are known to vary together. Each weight's rounding error is passed on to those
// that are not rounded yet, so that the errors cancel in the product. This is Babai's nearest-plane method.
class ShapedRounding {
 public:
  // The inputs' covariance, `inputs` x `inputs`, positive definite.
  ShapedRounding(std::vector<double> covariance, size_t inputs);

  // Keeps the bounds of quantize_row_in_pairs, and returns the scale.
  float quantize_row(std::span<const float> row, std::span<int8_t> out) const;

 private:
  size_t inputs_;
  std::vector<double> factor_;  // L of the covariance's L D L^T, below the diagonal
};

}  // namespace enc8::tools
