#include "reference/arithmetic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace enc8::tools {
namespace {

// A row of the right matrix, and the value of the left one that multiplies it.
struct Term {
  const float* row;
  float factor;
};

// With a fixed number of columns, the compiler keeps their sums in vector registers.
template <size_t kColumns>
void add_terms(std::span<const Term> terms, size_t first_column, float* row) {
  std::array<float, kColumns> sums{};
  std::copy_n(row + first_column, kColumns, sums.begin());
  for (const Term& term : terms) {
    for (size_t i = 0; i < kColumns; ++i) sums[i] += term.factor * term.row[first_column + i];
  }
  std::ranges::copy(sums, row + first_column);
}

}  // namespace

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
  constexpr size_t kDepth = 64;  // rows of `b` that stay in the cache while all of `a` passes
  constexpr size_t kColumns = 32;
  Matrix result(a.rows, b.columns);
  std::array<Term, kDepth> nonzeros{};
  for (size_t first = 0; first < a.columns; first += kDepth) {
    for (size_t row = 0; row < a.rows; ++row) {
      size_t count = 0;
      for (size_t k = first; k < std::min(first + kDepth, a.columns); ++k) {
        nonzeros[count] = {b.row(k).data(), a.row(row)[k]};
        count += a.row(row)[k] != 0 ? 1 : 0;
      }
      const std::span<const Term> terms(nonzeros.data(), count);
      size_t column = 0;
      for (; column + kColumns <= b.columns; column += kColumns)
        add_terms<kColumns>(terms, column, result.row(row).data());
      for (; column < b.columns; ++column) add_terms<1>(terms, column, result.row(row).data());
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
