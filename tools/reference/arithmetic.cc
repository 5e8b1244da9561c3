#include "reference/arithmetic.h"

#include <cmath>
#include <numbers>

namespace enc8::tools {

Matrix transposed(const Matrix& matrix) {
  Matrix result(matrix.columns, matrix.rows);
  for (size_t row = 0; row < matrix.rows; ++row) {
    for (size_t column = 0; column < matrix.columns; ++column)
      result.row(column)[row] = matrix.row(row)[column];
  }
  return result;
}

// A zero adds nothing, even against NaN: that is how a hidden key stays hidden.
Matrix product(const Matrix& a, const Matrix& b) {
  Matrix result(a.rows, b.columns);
  for (size_t row = 0; row < a.rows; ++row) {
    float* sums = result.row(row).data();
    for (size_t k = 0; k < a.columns; ++k) {
      const float factor = a.row(row)[k];
      const float* terms = b.row(k).data();
      if (factor == 0) continue;
      for (size_t column = 0; column < b.columns; ++column) sums[column] += factor * terms[column];
    }
  }
  return result;
}

Matrix linear(const Matrix& x, const Affine& layer) {
  Matrix result = product(x, transposed(layer.weight.read()));
  const Matrix bias = layer.bias.read();
  for (size_t i = 0; i < result.values.size(); ++i) result.values[i] += bias.values[i % result.columns];
  return result;
}

Matrix layer_norm(Matrix x, const Affine& norm, float epsilon) {
  const Matrix weight = norm.weight.read(), bias = norm.bias.read();
  const auto count = static_cast<double>(x.columns);
  for (size_t row = 0; row < x.rows; ++row) {
    const std::span<float> values = x.row(row);
    double mean = 0, variance = 0;
    for (const float value : values) mean += value / count;
    for (const float value : values) variance += (value - mean) * (value - mean) / count;
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = static_cast<float>((values[i] - mean) / std::sqrt(variance + epsilon)) * weight.values[i] +
                  bias.values[i];
    }
  }
  return x;
}

Matrix activated(Matrix x, Activation activation) {
  const float sqrt_2_over_pi = std::sqrt(2 / std::numbers::pi_v<float>);
  for (float& v : x.values) {
    switch (activation) {
      case Activation::kRelu: v = std::max(v, 0.0f); break;
      case Activation::kGelu: v = v / 2 * std::erfc(-v / std::numbers::sqrt2_v<float>); break;
      case Activation::kGeluTanh:
        v = v / 2 * (1 + std::tanh(sqrt_2_over_pi * (v + 0.044715f * v * v * v)));
        break;
    }
  }
  return x;
}

Matrix operator+(Matrix a, const Matrix& b) {
  for (size_t i = 0; i < a.values.size(); ++i) a.values[i] += b.values[i];
  return a;
}

}  // namespace enc8::tools
