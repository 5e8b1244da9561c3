#include "convert/shaped_rounding.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "convert/quantize.h"

namespace enc8::tools {

// In place, with D on the diagonal.
ShapedRounding::ShapedRounding(std::vector<double> covariance, size_t inputs)
    : inputs_(inputs), factor_(std::move(covariance)) {
  const auto at = [&](size_t row, size_t column) -> double& { return factor_[row * inputs + column]; };
  for (size_t column = 0; column < inputs; ++column) {
    for (size_t row = column; row < inputs; ++row) {
      for (size_t k = 0; k < column; ++k) at(row, column) -= at(row, k) * at(column, k) * at(k, k);
      if (row > column) at(row, column) /= at(column, column);
    }
  }
}

// With e the errors, the product's noise is the sum over i of D[i] (e[i] + the sum over j > i of L[j][i]
// e[j])^2. Going from the last weight to the first, each one makes its own term as small as it can.
float ShapedRounding::quantize_row(std::span<const float> row, std::span<int8_t> out) const {
  constexpr float kHeadroom = 1.02f;  // for the errors that the largest weights take on
  const float scale = kHeadroom * quantize_row_in_pairs(row, out);
  std::vector<double> errors(inputs_);
  for (size_t i = inputs_; i-- > 0;) {
    const double exact = static_cast<double>(row[i]) / scale;
    double wanted = exact;
    for (size_t j = i + 1; j < inputs_; ++j) wanted += factor_[j * inputs_ + i] * errors[j];
    const double partner = i % 2 == 0 && i + 1 < inputs_ ? out[i + 1] : 0;
    const double rounded =
        std::clamp(std::round(wanted), std::max(-127.0, -128 - partner), std::min(127.0, 128 - partner));
    out[i] = static_cast<int8_t>(rounded);
    errors[i] = exact - rounded;
  }
  return scale;
}

}  // namespace enc8::tools
