#include "reference/layer.h"

#include <algorithm>
#include <cmath>

#include "reference/arithmetic.h"

namespace enc8::tools {
namespace {

constexpr size_t kQueriesAtOnce = 64;  // all scores at once would take memory by the square of the tokens

void softmax(std::span<float> scores) {
  const float top = std::ranges::max(scores);
  float total = 0;
  for (float& score : scores) total += score = top == kHiddenKey ? 0 : std::exp(score - top);
  for (float& score : scores) score = top == kHiddenKey ? 0 : score / total;
}

// A token's position is its row.
Matrix rotated(Matrix head, const std::vector<double>& frequencies) {
  const size_t pairs = frequencies.size();
  for (size_t position = 0; position < head.rows; ++position) {
    const std::span<float> row = head.row(position);
    for (size_t i = 0; i < pairs; ++i) {
      const double angle = static_cast<double>(position) * frequencies[i], a = row[i], b = row[pairs + i];
      row[i] = static_cast<float>(a * std::cos(angle) - b * std::sin(angle));
      row[pairs + i] = static_cast<float>(a * std::sin(angle) + b * std::cos(angle));
    }
  }
  return head;
}

bool is_in_window(size_t query, size_t key, size_t window) {
  return window == 0 || std::max(query, key) - std::min(query, key) <= window;
}

}  // namespace

float relative_bias(const FloatModel& model, size_t head, size_t query, size_t key) {
  if (!model.config.relative_bias) return 0;
  const size_t reach = model.relative_bias.columns / 2;
  return model.relative_bias.row(
      head)[query >= key ? reach + std::min(query - key, reach) : reach - std::min(key - query, reach)];
}

Matrix attend(const Matrix& to_query, const Matrix& to_key, const Matrix& to_value,
              const FloatAttention& attention, size_t heads, const ScoreMask& mask) {
  const size_t size = attention.query.weight.rows / heads;
  const float scale = 1 / std::sqrt(static_cast<float>(size));
  Matrix merged(to_query.rows, heads * size);
  for (size_t head = 0; head < heads; ++head) {
    const Matrix queries =
        rotated(linear(to_query, attention.query.slice(head * size, size)), attention.frequencies);
    const Matrix keys =
        transposed(rotated(linear(to_key, attention.key.slice(head * size, size)), attention.frequencies));
    const Matrix values = linear(to_value, attention.value.slice(head * size, size));
    for (size_t first = 0; first < queries.rows; first += kQueriesAtOnce) {
      Matrix block = submatrix(queries, first, std::min(kQueriesAtOnce, queries.rows - first), 0, size);
      Matrix scores = product(block, keys);
      for (size_t t = 0; t < block.rows; ++t) {
        const std::span<float> row = scores.row(t);
        for (size_t key = 0; key < row.size(); ++key) {
          const float added = mask ? mask(head, first + t, key) : 0;
          const bool hidden = added == kHiddenKey || !is_in_window(first + t, key, attention.window);
          row[key] = hidden ? kHiddenKey : row[key] * scale + added;
        }
        softmax(row);
      }
      block = product(scores, values);
      for (size_t t = 0; t < block.rows; ++t)
        std::ranges::copy(block.row(t), merged.row(first + t).subspan(head * size).begin());
    }
  }
  return linear(merged, attention.out);
}

Matrix sublayer(const Matrix& x, const Affine& norm, const Config& config,
                const std::function<Matrix(const Matrix&)>& branch) {
  if (config.pre_norm) return x + branch(layer_norm(x, norm, config.epsilon, config.rms_norm));
  return layer_norm(x + branch(x), norm, config.epsilon, config.rms_norm);
}

Matrix feed_forward_sublayer(const Matrix& x, const FloatFeedForward& block, const Config& config) {
  return sublayer(x, block.norm, config, [&](const Matrix& in) {
    if (!block.gate.present()) return linear(activated(linear(in, block.up), config.activation), block.down);
    Matrix hidden = activated(linear(in, block.gate), config.activation);
    std::ranges::transform(hidden.values, linear(in, block.up).values, hidden.values.begin(),
                           std::multiplies());
    return linear(hidden, block.down);
  });
}

}  // namespace enc8::tools
