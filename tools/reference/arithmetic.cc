#include "reference/arithmetic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

namespace enc8::tools {
namespace {

// A product goes panel by panel of its right matrix. A panel stays in the first cache while all rows of the
// left matrix pass, and the compiler keeps a row's sums in vector registers.
constexpr size_t kPanelRows = 128;
constexpr size_t kPanelColumns = 32;
using PanelRow = std::array<float, kPanelColumns>;
using Panel = std::array<PanelRow, kPanelRows>;

// The values of a row that are not zero, each with the row of the panel that it multiplies.
struct Nonzeros {
  struct Term {
    const float* row;
    float factor;
  };

  void gather(std::span<const float> values, const Panel& panel) {
    size_t found = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      terms[found] = {panel[i].data(), values[i]};
      found += values[i] != 0 ? 1 : 0;
    }
    count = found;
  }

  void add_product(std::span<float> totals) const {
    PanelRow sums{};
    for (const Term& term : std::span(terms).first(count)) {
      for (size_t i = 0; i < kPanelColumns; ++i) sums[i] += term.factor * term.row[i];
    }
    for (size_t i = 0; i < totals.size(); ++i) totals[i] += sums[i];
  }

  std::array<Term, kPanelRows> terms;
  size_t count;
};

// A copy of a fixed size is several times as fast.
void fill(PanelRow& row, std::span<const float> values) {
  if (values.size() == kPanelColumns) {
    std::memcpy(row.data(), values.data(), sizeof row);
  } else {
    std::ranges::copy(values, row.begin());
  }
}

}  // namespace

Matrix transposed(const Matrix& matrix) {
  Matrix result(matrix.columns, matrix.rows);
  constexpr size_t kBand = 16;  // these rows fill a cache line of each column
  for (size_t top = 0; top < matrix.rows; top += kBand) {
    for (size_t column = 0; column < matrix.columns; ++column) {
      for (size_t row = top; row < std::min(top + kBand, matrix.rows); ++row)
        result.row(column)[row] = matrix.row(row)[column];
    }
  }
  return result;
}

Matrix submatrix(const Matrix& matrix, size_t top, size_t rows, size_t left, size_t columns) {
  Matrix result(rows, columns);
  for (size_t row = 0; row < rows; ++row)
    std::ranges::copy(matrix.row(top + row).subspan(left, columns), result.row(row).begin());
  return result;
}

Matrix stacked(Matrix a, const Matrix& b) {
  a.values.insert(a.values.end(), b.values.begin(), b.values.end());
  a.rows += b.rows;
  a.columns = b.columns;
  return a;
}

// A zero adds nothing, even against NaN: that is how a hidden key stays hidden.
Matrix product(const Matrix& a, const Matrix& b) {
  Matrix result(a.rows, b.columns);
  std::vector<Nonzeros> rows(a.rows);
  alignas(64) Panel panel{};
  for (size_t top = 0; top < a.columns; top += kPanelRows) {
    const size_t depth = std::min(kPanelRows, a.columns - top);
    for (size_t row = 0; row < a.rows; ++row) rows[row].gather(a.row(row).subspan(top, depth), panel);
    for (size_t left = 0; left < b.columns; left += kPanelColumns) {
      const size_t width = std::min(kPanelColumns, b.columns - left);
      for (size_t k = 0; k < depth; ++k) fill(panel[k], b.row(top + k).subspan(left, width));
      for (size_t row = 0; row < a.rows; ++row) rows[row].add_product(result.row(row).subspan(left, width));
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

Matrix convolve(const Matrix& frames, const Affine& kernel, size_t stride) {
  Matrix windows(frames.rows / stride, 3 * frames.columns);
  for (size_t t = 0; t < windows.rows; ++t) {
    for (size_t i = 0; i < windows.columns; ++i) {
      const size_t after = t * stride + i % 3;  // the frame, plus one
      if (after >= 1 && after <= frames.rows) windows.row(t)[i] = frames.row(after - 1)[i / 3];
    }
  }
  return linear(windows, kernel);
}

Matrix layer_norm(Matrix x, const Affine& norm, float epsilon, bool rms) {
  if (!norm.present()) return x;
  const Matrix weight = norm.weight.read(), bias = norm.bias.read();
  const auto count = static_cast<double>(x.columns);
  for (size_t row = 0; row < x.rows; ++row) {
    const std::span<float> values = x.row(row);
    double mean = 0, variance = 0;
    for (const float value : values) mean += rms ? 0 : value / count;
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
  switch (activation) {
    case Activation::kRelu:
      for (float& v : x.values) v = v < 0 ? 0 : v;
      break;
    case Activation::kGelu:
      for (float& v : x.values) v = v / 2 * std::erfc(-v / std::numbers::sqrt2_v<float>);
      break;
    case Activation::kGeluTanh:
      for (float& v : x.values) v = v / 2 * (1 + std::tanh(sqrt_2_over_pi * (v + 0.044715f * v * v * v)));
      break;
    case Activation::kSilu:
      for (float& v : x.values) v = v / (1 + std::exp(-v));
      break;
  }
  return x;
}

Matrix operator+(Matrix a, const Matrix& b) {
  for (size_t i = 0; i < a.values.size(); ++i) a.values[i] += b.values[i];
  return a;
}

}  // namespace enc8::tools
