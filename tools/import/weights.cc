#include "import/weights.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace enc8::tools {

Matrix Weights::read() const {
  if (compute) return compute(first / columns, rows);
  Matrix matrix(rows, columns);
  if (tensor) tensor->read(first, matrix.values);
  return matrix;
}

Weights computed(Matrix values) {
  const auto all = std::make_shared<const Matrix>(std::move(values));
  const auto copy = [all](size_t first_row, size_t count) {
    Matrix some(count, all->columns);
    std::copy_n(all->values.data() + first_row * all->columns, some.values.size(), some.values.begin());
    return some;
  };
  return {.rows = all->rows, .columns = all->columns, .compute = copy};
}

Weights scaled(const Weights& weights, float factor) {
  return scaled_rows(weights, std::vector<float>(weights.rows, factor));
}

Weights scaled_rows(const Weights& weights, std::vector<float> factors) {
  const auto scale = [weights, all = std::make_shared<const std::vector<float>>(std::move(factors))](
                         size_t first_row, size_t count) {
    Matrix some = weights.slice(first_row, count).read();
    for (size_t row = 0; row < count; ++row) {
      for (float& value : some.row(row)) value *= all->at(first_row + row);
    }
    return some;
  };
  return {.rows = weights.rows, .columns = weights.columns, .compute = scale};
}

Affine scaled_outputs(const Affine& layer, const std::vector<float>& factors) {
  return {scaled_rows(layer.weight, factors), scaled_rows(layer.bias, factors)};
}

}  // namespace enc8::tools
