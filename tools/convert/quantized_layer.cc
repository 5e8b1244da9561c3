#include "convert/quantized_layer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/sizes.h"
#include "convert/quantize.h"

namespace enc8::tools {
namespace {

// For weights that are equalized by `gains`. The Hadamard transform is its own inverse, apart from a factor
// of the block's size.
QuantizedLinear spread_and_round(FloatLinear linear, std::vector<float> gains, size_t bits) {
  Matrix& weights = linear.weights;
  const size_t block = hadamard_block_for(weights.columns);
  std::vector<float> factors(gains.size());
  for (size_t i = 0; i < gains.size(); ++i) {
    gains[i] *= scrambling_sign(i);
    factors[i] = scrambling_sign(i) / static_cast<float>(block);
  }
  for (size_t row = 0; row < weights.rows; ++row) {
    std::ranges::transform(weights.row(row), factors, weights.row(row).begin(), std::multiplies());
    hadamard(weights.row(row), block);
  }
  QuantizedLinear result = round_weights(std::move(linear), bits);
  result.gains = std::move(gains);
  result.hadamard_block = block;
  return result;
}

// Scales are positive, so the weights take the sign.
void scale_output(QuantizedLinear& linear, size_t output, float factor) {
  linear.scales[output] =
      std::max(linear.scales[output] * std::abs(factor), std::numeric_limits<float>::min());
  linear.bias[output] *= factor;
  if (factor > 0) return;
  for (int8_t& weight : std::span(linear.weights).subspan(output * linear.inputs, linear.inputs))
    weight = static_cast<int8_t>(-weight);
}

// In the layout of schema::Layer::up.
FloatLinear join(FloatLinear gate, const FloatLinear& up) {
  const size_t first_gated = detail::round_up(gate.weights.rows, 64);
  gate.weights.rows = first_gated + up.weights.rows;
  gate.weights.values.resize(first_gated * up.weights.columns);
  gate.weights.values.insert(gate.weights.values.end(), up.weights.values.begin(), up.weights.values.end());
  gate.bias.resize(first_gated);
  gate.bias.insert(gate.bias.end(), up.bias.begin(), up.bias.end());
  return gate;
}

}  // namespace

QuantizedLinear round_weights(FloatLinear linear, size_t bits) {
  const Matrix& weights = linear.weights;
  QuantizedLinear result = {weights.rows, weights.columns, std::vector<int8_t>(weights.values.size()),
                            std::vector<float>(weights.rows), std::move(linear.bias)};
  result.bits = bits;
  const auto quantize = bits == 7 ? quantize_row_to_seven_bits : quantize_row_in_pairs;
  for (size_t row = 0; row < weights.rows; ++row) {
    result.scales[row] = quantize(weights.row(row), std::span(result.weights).subspan(row * weights.columns));
  }
  return result;
}

QuantizedLinear quantize_after_relu(FloatLinear linear, size_t bits) {
  QuantizedLinear result = round_weights(std::move(linear), bits);
  result.rectified = true;
  return result;
}

QuantizedLinear quantize_linear(FloatLinear linear, Feed feed, size_t bits) {
  const std::vector<float> gains = equalize({{&linear.weights}}, feed);
  return spread_and_round(std::move(linear), gains, bits);
}

QuantizedAttention quantize_attention(const FloatAttention& attention, const LayerForm& form, size_t bits) {
  QuantizedAttention result;
  FloatLinear query(attention.query), key(attention.key), value(attention.value), out(attention.out);
  if (attention.frequencies.empty()) {
    fold_scores(query, key, form.head_size);
  } else {
    result.rotary_gains = fold_rotary_scores(query, key, form.head_size);
  }
  fold_values(value, out, form.head_size);
  result.value_bias = std::exchange(value.bias, std::vector<float>(value.bias.size()));
  result.out = quantize_linear(std::move(out), Feed::kOther, bits);

  if (form.takes_pos) {
    result.query = quantize_linear(std::move(query), Feed::kResidualStream, bits);
    result.key = quantize_linear(std::move(key), Feed::kResidualStream, bits);
    result.value = quantize_linear(std::move(value), Feed::kResidualStream, bits);
    return result;
  }
  // With the same gains for all three, a run transforms and rounds each token once. The values have the most
  // say, because their noise reaches the output undamped.
  const std::vector<float> gains =
      equalize({{&query.weights}, {&key.weights}, {&value.weights, 3}}, Feed::kResidualStream);
  result.query = spread_and_round(std::move(query), gains, bits);
  result.key = spread_and_round(std::move(key), gains, bits);
  result.value = spread_and_round(std::move(value), gains, bits);
  result.query.gains = result.value.gains = {};
  return result;
}

QuantizedFeedForward quantize_feed_forward(const FloatFeedForward& feed, Activation activation, size_t bits) {
  FloatLinear up(feed.up), down(feed.down);
  if (feed.gate.present()) {
    // The gated values reach `down` through a multiplication alone, so they can carry its gains.
    QuantizedLinear last = quantize_linear(std::move(down), Feed::kOther, bits);
    const std::vector<float> gains = std::exchange(last.gains, {});
    QuantizedLinear first = quantize_linear(join(FloatLinear(feed.gate), up), Feed::kResidualStream, bits);
    for (size_t i = 0; i < gains.size(); ++i) scale_output(first, first.outputs - gains.size() + i, gains[i]);
    return {std::move(first), std::move(last)};
  }
  if (activation != Activation::kRelu) {
    return {quantize_linear(std::move(up), Feed::kResidualStream, bits),
            quantize_linear(std::move(down), Feed::kOther, bits)};
  }
  // ReLU commutes with positive gains, so `up` can apply them. A Hadamard transform would destroy its zeros.
  const std::vector<float> gains = equalize({{&down.weights}}, Feed::kOther);
  for (size_t i = 0; i < gains.size(); ++i) up.scale_output(i, gains[i]);
  return {quantize_linear(std::move(up), Feed::kResidualStream, bits),
          quantize_after_relu(std::move(down), bits)};
}

}  // namespace enc8::tools
