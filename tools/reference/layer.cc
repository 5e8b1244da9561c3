#include "reference/layer.h"

#include <algorithm>
#include <cmath>

#include "reference/arithmetic.h"

namespace enc8::tools {
namespace {

void softmax(std::span<float> scores) {
  const float top = std::ranges::max(scores);
  float total = 0;
  for (float& score : scores) total += score = top == kHiddenKey ? 0 : std::exp(score - top);
  for (float& score : scores) score = top == kHiddenKey ? 0 : score / total;
}

}  // namespace

Matrix attend(const Matrix& to_query, const Matrix& to_key, const Matrix& to_value,
              const FloatAttention& attention, size_t heads, const ScoreMask& mask) {
  const size_t size = attention.query.weight.rows / heads;
  const float scale = 1 / std::sqrt(static_cast<float>(size));
  Matrix merged(to_query.rows, heads * size), query(1, size);
  for (size_t head = 0; head < heads; ++head) {
    const Matrix queries = linear(to_query, attention.query.slice(head * size, size));
    const Matrix keys = transposed(linear(to_key, attention.key.slice(head * size, size)));
    const Matrix values = linear(to_value, attention.value.slice(head * size, size));
    for (size_t t = 0; t < queries.rows; ++t) {
      std::ranges::copy(queries.row(t), query.values.begin());
      Matrix scores = product(query, keys);
      for (size_t key = 0; key < scores.columns; ++key) {
        const float added = mask ? mask(head, t, key) : 0;
        scores.values[key] = added == kHiddenKey ? kHiddenKey : scores.values[key] * scale + added;
      }
      softmax(scores.values);
      std::ranges::copy(product(scores, values).values, merged.row(t).subspan(head * size).begin());
    }
  }
  return linear(merged, attention.out);
}

Matrix sublayer(const Matrix& x, const Affine& norm, const Config& config,
                const std::function<Matrix(const Matrix&)>& branch) {
  if (config.pre_norm) return x + branch(layer_norm(x, norm, config.epsilon));
  return layer_norm(x + branch(x), norm, config.epsilon);
}

Matrix feed_forward_sublayer(const Matrix& x, const FloatFeedForward& block, const Config& config) {
  return sublayer(x, block.norm, config, [&](const Matrix& in) {
    return linear(activated(linear(in, block.up), config.activation), block.down);
  });
}

}  // namespace enc8::tools
