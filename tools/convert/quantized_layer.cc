#include "convert/quantized_layer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/sizes.h"
#include "convert/quantize.h"
#include "convert/rounding_refiner.h"

namespace enc8::tools {
namespace {

using RowQuantizer = float (*)(std::span<const float> row, std::span<int8_t> out);

QuantizedLinear round_rows(const FloatLinear& linear, size_t bits, RowQuantizer to_eight_bits) {
  const Matrix& weights = linear.weights;
  QuantizedLinear result = {weights.rows, weights.columns, std::vector<int8_t>(weights.values.size()),
                            std::vector<float>(weights.rows), linear.bias};
  result.bits = bits;
  const RowQuantizer quantize = bits == 7 ? quantize_row_to_seven_bits : to_eight_bits;
  for (size_t row = 0; row < weights.rows; ++row) {
    result.scales[row] = quantize(weights.row(row), std::span(result.weights).subspan(row * weights.columns));
  }
  return result;
}

std::vector<float> times(std::vector<float> values, std::span<const float> factors) {
  std::ranges::transform(values, factors, values.begin(), std::multiplies());
  return values;
}

// Factors for each input, beyond the gains that have equalized its readers.
std::vector<float> input_factors(std::initializer_list<Reader> readers, const std::vector<float>& gains,
                                 Feed feed, size_t bits, const InputHints& hints) {
  const size_t inputs = gains.size();
  std::vector<float> factors = hints.norm_weight.rows != 0
                                   ? factors_after_norm(gains, hints.norm_weight.read().values)
                                   : std::vector(inputs, 1.0f);
  if (hints.samples.rows != 0) {
    // Which heads and hidden units respond depends on an input's meaning, and synthetic ones have little.
    const double doubt = feed == Feed::kResidualStream ? 0.5 : 1.5;
    const Matrix samples = normalized(hints.samples, times(gains, factors));
    factors = times(factors_for_samples(readers, factors, samples, doubt), factors);
  }
  // At 8 bits, the sums of pairs of weights set the scale. After the Hadamard transform, they depend on the
  // even inputs' weights alone. Shrinking those gains more than the inputs' own rounding loses.
  constexpr float kEvenFactor = 1.35f;
  const bool in_pairs = bits == 8 && hadamard_block_for(inputs) > 1;
  for (size_t i = 0; i < inputs; ++i)
    factors[i] *= scrambling_sign(i) * (in_pairs && i % 2 == 0 ? kEvenFactor : 1);
  return factors;
}

// An input that one or more products take as hadamard(gains * x).
struct SpreadInput {
  std::vector<float> gains;
  HadamardTransform transform;
  RoundingRefiner refiner;
};

// Gives the readers' weights the inverse.
SpreadInput spread(std::initializer_list<Reader> readers, Feed feed, size_t bits, const InputHints& hints) {
  std::vector<float> gains = equalize(readers, feed);
  const size_t block = hadamard_block_for(gains.size());
  const HadamardTransform transform = {block, hints.mild_outliers && block == 128};
  std::vector<float> factors = input_factors(readers, gains, feed, bits, hints);
  gains = times(std::move(gains), factors);
  for (float& factor : factors) factor = 1 / (factor * static_cast<float>(transform.mixed()));
  for (const Reader& reader : readers) {
    scale_columns(*reader.weights, factors);
    for (size_t row = 0; row < reader.weights->rows; ++row) hadamard(reader.weights->row(row), transform);
  }
  return {gains, transform, RoundingRefiner(normalized(hints.samples, gains), transform)};
}

QuantizedLinear round_reader(const FloatLinear& reader, const SpreadInput& input, size_t bits) {
  QuantizedLinear result = round_rows(reader, bits, quantize_row_in_clipped_pairs);
  input.refiner.refine(reader.weights, result);
  result.gains = input.gains;
  result.transform = input.transform;
  return result;
}

// Moves what the rounding errors add to an input of these means out of the result again.
void correct_bias(QuantizedLinear& rounded, const Matrix& exact, const std::vector<float>& means) {
  std::vector<float> input = times(means, rounded.gains);
  hadamard(input, rounded.transform);
  for (size_t row = 0; row < exact.rows; ++row) {
    const int8_t* steps = &rounded.weights[row * exact.columns];
    float error = 0;
    for (size_t i = 0; i < input.size(); ++i)
      error += (exact.row(row)[i] - rounded.scales[row] * static_cast<float>(steps[i])) * input[i];
    rounded.bias[row] += error;
  }
}

// For a model without samples. In trained models, most units sit in the dip that GELU and SiLU have below
// zero. A unit that is too steady or too far down to get there has a far smaller mean, for which this one
// would add noise.
std::vector<float> usual_means(const FloatLinear& up, const Weights& norm_weight) {
  const std::vector<float> sizes =
      norm_weight.rows != 0 ? norm_weight.read().values : std::vector(up.weights.columns, 1.0f);
  std::vector<float> means(up.weights.rows);
  for (size_t unit = 0; unit < means.size(); ++unit) {
    float variance = 0;
    for (size_t i = 0; i < sizes.size(); ++i) {
      const float part = up.weights.row(unit)[i] * sizes[i];
      variance += part * part;
    }
    const float spread = std::sqrt(variance);
    if (spread > 0.25f && up.bias[unit] + 2 * spread > -2) means[unit] = -0.05f;
  }
  return means;
}

InputHints after_norm(const Affine& norm, const LayerForm& form, const Matrix& samples) {
  return {.norm_weight = form.pre_norm ? norm.weight : Weights(),
          .samples = samples,
          .mild_outliers = form.mild_outliers};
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

QuantizedLinear round_weights(const FloatLinear& linear, size_t bits) {
  return round_rows(linear, bits, quantize_row_in_pairs);
}

QuantizedLinear quantize_after_relu(const FloatLinear& linear, size_t bits) {
  QuantizedLinear result = round_weights(linear, bits);
  result.rectified = true;
  return result;
}

QuantizedLinear quantize_linear(FloatLinear linear, Feed feed, size_t bits, const InputHints& hints) {
  QuantizedLinear result = round_reader(linear, spread({{&linear.weights}}, feed, bits, hints), bits);
  if (!hints.means.empty()) correct_bias(result, linear.weights, hints.means);
  return result;
}

QuantizedAttention quantize_attention(const FloatAttention& attention, const LayerForm& form, size_t bits,
                                      const LayerSamples& samples) {
  QuantizedAttention result;
  FloatLinear query(attention.query), key(attention.key), value(attention.value), out(attention.out);
  if (attention.frequencies.empty()) {
    fold_scores(query, key, form.head_size);
  } else {
    result.rotary_gains = fold_rotary_scores(query, key, form.head_size);
  }
  InputHints of_heads = {.samples = samples.out, .mild_outliers = form.mild_outliers};
  fold_values(value, out, of_heads.samples, form.head_size);
  result.value_bias = std::exchange(value.bias, std::vector<float>(value.bias.size()));
  result.out = quantize_linear(std::move(out), Feed::kOther, bits, of_heads);

  const InputHints hints = after_norm(attention.norm, form, samples.attention);
  const auto by_itself = [&](FloatLinear& linear) {
    return quantize_linear(std::move(linear), Feed::kResidualStream, bits, hints);
  };
  if (form.sharing == Sharing::kNone) {
    result.query = by_itself(query);
    result.key = by_itself(key);
    result.value = by_itself(value);
    return result;
  }
  // With the same gains, a run transforms and rounds each token once. The values have the most say, because
  // their noise reaches the output undamped.
  const bool all = form.sharing == Sharing::kAll;
  const SpreadInput input =
      all ? spread({{&query.weights}, {&key.weights}, {&value.weights, 3}}, Feed::kResidualStream, bits,
                   hints)
          : spread({{&query.weights}, {&key.weights}}, Feed::kResidualStream, bits, hints);
  result.query = round_reader(query, input, bits);
  result.key = round_reader(key, input, bits);
  result.value = all ? round_reader(value, input, bits) : by_itself(value);
  result.query.gains = {};
  if (all) result.value.gains = {};
  return result;
}

QuantizedFeedForward quantize_feed_forward(const FloatFeedForward& feed, const LayerForm& form, size_t bits,
                                           const LayerSamples& samples) {
  const InputHints hints = after_norm(feed.norm, form, samples.up);
  InputHints activated = {.samples = samples.down, .mild_outliers = form.mild_outliers};
  FloatLinear up(feed.up), down(feed.down);
  if (feed.gate.present()) {
    // The gated values reach `down` through a multiplication alone, so they can carry its gains.
    QuantizedLinear last = quantize_linear(std::move(down), Feed::kOther, bits, activated);
    const std::vector<float> gains = std::exchange(last.gains, {});
    QuantizedLinear first =
        quantize_linear(join(FloatLinear(feed.gate), up), Feed::kResidualStream, bits, hints);
    for (size_t i = 0; i < gains.size(); ++i) scale_output(first, first.outputs - gains.size() + i, gains[i]);
    return {std::move(first), std::move(last)};
  }
  if (form.activation != Activation::kRelu) {
    if (samples.down.rows == 0) activated.means = usual_means(up, hints.norm_weight);
    return {quantize_linear(std::move(up), Feed::kResidualStream, bits, hints),
            quantize_linear(std::move(down), Feed::kOther, bits, activated)};
  }
  // ReLU commutes with positive gains, so `up` can apply them. A Hadamard transform would destroy its zeros.
  const std::vector<float> gains = equalize({{&down.weights}}, Feed::kOther);
  for (size_t i = 0; i < gains.size(); ++i) up.scale_output(i, gains[i]);
  QuantizedLinear last = quantize_after_relu(down, bits);
  RoundingRefiner(normalized(samples.down, gains)).refine(down.weights, last);
  return {quantize_linear(std::move(up), Feed::kResidualStream, bits, hints), std::move(last)};
}

}  // namespace enc8::tools
