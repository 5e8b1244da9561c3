#include "convert/synthetic_run.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "convert/rough_math.h"
#include "reference/arithmetic.h"
#include "reference/layer.h"

namespace enc8::tools {
namespace {

// A head's channels of one sequence.
Matrix roughly_rotated(Matrix head, const std::vector<double>& frequencies) {
  const size_t pairs = frequencies.size();
  for (size_t i = 0; i < pairs; ++i) {
    // Rounding to float hides any last bit in which two libraries' pow differ.
    const Turn step = Turn::by(static_cast<float>(frequencies[i]));
    Turn turn;
    for (size_t position = 0; position < head.rows; ++position, turn = turn * step) {
      const std::span<float> row = head.row(position);
      const Turn point = turn * Turn{row[i], row[pairs + i]};
      row[i] = point.x;
      row[pairs + i] = point.y;
    }
  }
  return head;
}

Matrix attention_weights(Matrix scores, const FloatModel& model, size_t head) {
  const float scale = 1 / std::sqrt(static_cast<float>(model.config.head_size));
  for (size_t query = 0; query < scores.rows; ++query) {
    const std::span<float> row = scores.row(query);
    for (size_t key = 0; key < row.size(); ++key)
      row[key] = row[key] * scale + relative_bias(model, head, query, key);
    const float top = std::ranges::max(row);
    float total = 0;
    for (float& score : row) total += score = rough_exp(score - top);
    for (float& score : row) score /= total;
  }
  return scores;
}

// The results of all heads, before `out`. The rows of `x` are those of the sequences in turn.
Matrix attend_heads(const Matrix& x, const std::vector<Matrix>& sequences, const FloatAttention& attention,
                    const FloatModel& model) {
  const Matrix queries = linear(x, attention.query), keys = linear(x, attention.key),
               values = linear(x, attention.value);
  const size_t size = model.config.head_size;
  Matrix merged(x.rows, values.columns);
  size_t first = 0;
  for (const Matrix& sequence : sequences) {
    for (size_t head = 0; head < model.config.heads; ++head) {
      const auto part = [&](const Matrix& all) {
        return submatrix(all, first, sequence.rows, head * size, size);
      };
      const Matrix scores = product(roughly_rotated(part(queries), attention.frequencies),
                                    transposed(roughly_rotated(part(keys), attention.frequencies)));
      const Matrix results = product(attention_weights(scores, model, head), part(values));
      for (size_t t = 0; t < results.rows; ++t)
        std::ranges::copy(results.row(t), &merged.row(first + t)[head * size]);
    }
    first += sequence.rows;
  }
  return merged;
}

Matrix hidden_units(const Matrix& x, const FloatFeedForward& block, Activation activation) {
  if (!block.gate.present()) return roughly_activated(linear(x, block.up), activation);
  Matrix hidden = roughly_activated(linear(x, block.gate), activation);
  std::ranges::transform(hidden.values, linear(x, block.up).values, hidden.values.begin(), std::multiplies());
  return hidden;
}

}  // namespace

std::vector<LayerSamples> sample_layers(const FloatModel& model, const std::vector<Matrix>& sequences) {
  const Config& config = model.config;
  std::vector<LayerSamples> all(model.layers.size());
  if (sequences.empty()) return all;

  Matrix x(0, config.width);
  for (const Matrix& sequence : sequences) x = stacked(std::move(x), sequence);
  for (size_t i = 0; i < all.size(); ++i) {
    const FloatAttention& attention = model.layers[i].attention;
    const FloatFeedForward& block = model.layers[i].feed_forward;
    LayerSamples& samples = all[i];
    x = sublayer(x, attention.norm, config, [&](const Matrix& in) {
      samples.attention = in;
      samples.out = attend_heads(in, sequences, attention, model);
      return linear(samples.out, attention.out);
    });
    x = sublayer(x, block.norm, config, [&](const Matrix& in) {
      samples.up = in;
      samples.down = hidden_units(in, block, config.activation);
      return linear(samples.down, block.down);
    });
  }
  return all;
}

}  // namespace enc8::tools
