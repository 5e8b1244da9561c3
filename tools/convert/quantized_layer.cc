#include "convert/quantized_layer.h"

#include <algorithm>
#include <utility>

#include "convert/quantize.h"

namespace enc8::tools {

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

// The Hadamard transform is its own inverse, apart from a factor of the block's size.
QuantizedLinear quantize_linear(FloatLinear linear, Feed feed, size_t bits) {
  Matrix& weights = linear.weights;
  const size_t block = hadamard_block_for(weights.columns);
  std::vector<float> gains = equalize(weights, feed), factors(gains.size());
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

QuantizedAttention quantize_attention(const FloatAttention& attention, size_t head_size, size_t bits) {
  QuantizedAttention result;
  FloatLinear query(attention.query), key(attention.key);
  fold_scores(query, key, head_size);
  result.query = quantize_linear(std::move(query), Feed::kResidualStream, bits);
  result.key = quantize_linear(std::move(key), Feed::kResidualStream, bits);

  FloatLinear value(attention.value), out(attention.out);
  fold_values(value, out, head_size);
  result.value_bias = std::exchange(value.bias, std::vector<float>(value.bias.size()));
  result.value = quantize_linear(std::move(value), Feed::kResidualStream, bits);
  result.out = quantize_linear(std::move(out), Feed::kOther, bits);
  return result;
}

QuantizedFeedForward quantize_feed_forward(const FloatFeedForward& feed, Activation activation, size_t bits) {
  FloatLinear up(feed.up), down(feed.down);
  if (activation != Activation::kRelu) {
    return {quantize_linear(std::move(up), Feed::kResidualStream, bits),
            quantize_linear(std::move(down), Feed::kOther, bits)};
  }
  // ReLU commutes with positive gains, so `up` can apply them. A Hadamard transform would destroy its zeros.
  const std::vector<float> gains = equalize(down.weights, Feed::kOther);
  for (size_t i = 0; i < gains.size(); ++i) up.scale_output(i, gains[i]);
  return {quantize_linear(std::move(up), Feed::kResidualStream, bits),
          quantize_after_relu(std::move(down), bits)};
}

}  // namespace enc8::tools
