#pragma once

// Handles to FP32 weights that are still in the checkpoint's files.

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "checkpoint/stored_tensor.h"

namespace enc8::tools {

// Row-major.
struct Matrix {
  Matrix(size_t row_count, size_t column_count)
      : rows(row_count), columns(column_count), values(row_count * column_count) {}

  std::span<float> row(size_t index) { return std::span(values).subspan(index * columns, columns); }
  std::span<const float> row(size_t index) const {
    return std::span(values).subspan(index * columns, columns);
  }

  size_t rows;
  size_t columns;
  std::vector<float> values;
};

// Some rows of a tensor, or of values that are computed when they are read. With neither, they are zeros.
struct Weights {
  Weights slice(size_t first_row, size_t count) const {
    return {tensor, first + first_row * columns, count, columns, compute};
  }

  Matrix read() const;

  std::optional<StoredTensor> tensor;
  size_t first = 0;
  size_t rows = 0;
  size_t columns = 0;
  std::function<Matrix(size_t first_row, size_t count)> compute = {};
};

Weights computed(Matrix values);
Weights scaled(const Weights& weights, float factor);
Weights scaled_rows(const Weights& weights, std::vector<float> factors);

// A linear layer, a convolution or a norm. Vectors are single columns.
struct Affine {
  // A model may go without some of its parts.
  bool present() const { return weight.rows != 0; }

  Affine slice(size_t first_row, size_t count) const {
    return {weight.slice(first_row, count), bias.slice(first_row, count)};
  }

  Weights weight;
  Weights bias;
};

// The layer that gives each of its outputs times a factor.
Affine scaled_outputs(const Affine& layer, const std::vector<float>& factors);

}  // namespace enc8::tools
