#include "convert/transforms.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <utility>

#include "kernels/rows.h"

namespace enc8::tools {
namespace {

// Within 1/16 to 16.
float bounded_ratio(double value, double other) {
  if (value == other) return 1;
  return other == 0 ? 16 : static_cast<float>(std::clamp(value / other, 1.0 / 16, 16.0));
}

// Each value's magnitude over the median one, within 1/16 to 16.
std::vector<float> over_median(std::vector<float> values) {
  for (float& value : values) value = std::abs(value);
  std::vector<float> sorted = values;
  std::ranges::sort(sorted);
  for (float& value : values) value = bounded_ratio(value, sorted[sorted.size() / 2]);
  return values;
}

// The factor for queries, and the divisor for keys, that makes their norms equal.
float balance_of(double query_norm, double key_norm) {
  return bounded_ratio(std::sqrt(key_norm), std::sqrt(query_norm));
}

double norm_of(std::span<const float> values) {
  double squares = 0;
  for (const double value : values) squares += value * value;
  return std::sqrt(squares);
}

std::vector<double> column_squares(const Matrix& weights) {
  std::vector<double> squares(weights.columns);
  for (size_t row = 0; row < weights.rows; ++row) {
    const std::span<const float> values = weights.row(row);
    for (size_t i = 0; i < values.size(); ++i) squares[i] += static_cast<double>(values[i]) * values[i];
  }
  return squares;
}

// Each value over their sum, or all zeros.
std::vector<double> shares(std::vector<double> values) {
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value = total > 0 ? value / total : 0;
  return values;
}

// Sums and differences of the values 1, 2, 4 and so on `units` apart, but for the distances `left_out`.
void butterflies(std::span<float> values, size_t block, size_t unit, size_t left_out = 0) {
  for (size_t distance = unit; distance < block * unit; distance *= 2) {
    if (distance & left_out) continue;
    for (size_t pair = 0; pair < values.size(); pair += 2 * distance) {
      for (size_t i = pair; i < pair + distance; ++i) {
        const float a = values[i], b = values[i + distance];
        values[i] = a + b;
        values[i + distance] = a - b;
      }
    }
  }
}

// The orthogonal Hadamard transform of each head's channels.
float head_factor(size_t channel, size_t block) {
  constexpr size_t kOwnSigns = 1 << 20;  // not the ones that `out` will apply next
  return scrambling_sign(kOwnSigns + channel) / std::sqrt(static_cast<float>(block));
}

void transform_outputs(FloatLinear& linear, size_t block) {
  for (size_t row = 0; row < linear.weights.rows; ++row) linear.scale_output(row, head_factor(row, block));
  butterflies(linear.weights.values, block, linear.weights.columns);
  hadamard(linear.bias, {block});
}

float base_2_scale(size_t head_size) {
  return std::numbers::log2e_v<float> / std::sqrt(static_cast<float>(head_size));
}

}  // namespace

size_t hadamard_block_for(size_t length) { return std::min<size_t>(length & (0 - length), 128); }

void hadamard(std::span<float> values, HadamardTransform transform) {
  butterflies(values, transform.block, 1, transform.partial ? detail::Hadamard::kLeftOut : 0);
}

float scrambling_sign(size_t index) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  uint64_t hash = (index + uint64_t{1}) * kGoldenRatio;
  hash = (hash ^ hash >> 32) * kGoldenRatio;
  return hash >> 63 ? -1 : 1;
}

void scale_columns(Matrix& matrix, std::span<const float> factors) {
  for (size_t row = 0; row < matrix.rows; ++row)
    std::ranges::transform(matrix.row(row), factors, matrix.row(row).begin(), std::multiplies());
}

std::vector<float> equalize(std::initializer_list<Reader> readers, Feed feed) {
  std::vector<double> roots(readers.begin()->weights->columns);
  for (const auto& [weights, say] : readers) {
    const std::vector<double> parts = shares(column_squares(*weights));
    for (size_t i = 0; i < roots.size(); ++i) roots[i] += say * std::sqrt(std::sqrt(parts[i]));
  }
  std::vector<double> sorted = roots;
  std::ranges::sort(sorted);
  const double median = sorted[sorted.size() / 2];

  std::vector<float> gains(roots.size());
  for (size_t i = 0; i < gains.size(); ++i) {
    gains[i] = feed == Feed::kResidualStream ? bounded_ratio(roots[i] * roots[i], median * median)
                                             : bounded_ratio(roots[i], median);
  }
  for (const Reader& reader : readers) {
    Matrix& weights = *reader.weights;
    for (size_t row = 0; row < weights.rows; ++row)
      std::ranges::transform(weights.row(row), gains, weights.row(row).begin(), std::divides());
  }
  return gains;
}

std::vector<float> factors_before_norm(std::vector<float> norm_weight) {
  std::vector<float> factors = over_median(std::move(norm_weight));
  for (float& factor : factors) factor = std::sqrt(factor);
  return factors;
}

std::vector<float> factors_after_norm(std::span<const float> gains, std::vector<float> norm_weight) {
  std::vector<float> factors = over_median(std::move(norm_weight));
  for (size_t i = 0; i < gains.size(); ++i) {
    const float excess = std::max(factors[i], 1.0f);
    factors[i] = std::sqrt(std::sqrt(excess / gains[i])) / excess;
  }
  return factors;
}

Matrix normalized(Matrix samples, std::span<const float> gains) {
  scale_columns(samples, gains);
  for (size_t row = 0; row < samples.rows; ++row) {
    const double norm = norm_of(samples.row(row));
    const bool usable = norm > 0 && std::isfinite(norm);
    for (float& value : samples.row(row)) value = usable ? static_cast<float>(value / norm) : 0;
  }
  return samples;
}

std::vector<float> factors_for_samples(std::initializer_list<Reader> readers, std::span<const float> factors,
                                       const Matrix& samples, double doubt) {
  std::vector<double> of_weights(factors.size());
  for (const auto& [weights, say] : readers) {
    std::vector<double> squares = column_squares(*weights);
    for (size_t i = 0; i < squares.size(); ++i) squares[i] /= static_cast<double>(factors[i]) * factors[i];
    squares = shares(std::move(squares));
    for (size_t i = 0; i < squares.size(); ++i) of_weights[i] += say * squares[i];
  }
  of_weights = shares(std::move(of_weights));
  const std::vector<double> of_inputs = shares(column_squares(samples));

  std::vector<float> result(factors.size());
  for (size_t i = 0; i < result.size(); ++i) {
    result[i] = bounded_ratio(std::sqrt(std::sqrt(of_weights[i])),
                              std::sqrt(std::sqrt(of_inputs[i] + doubt * of_weights[i])));
  }
  return result;
}

void FloatLinear::scale_output(size_t output, float factor) {
  for (float& weight : weights.row(output)) weight *= factor;
  bias[output] *= factor;
}

void fold_scores(FloatLinear& query, FloatLinear& key, size_t head_size) {
  const float to_base_2 = base_2_scale(head_size);
  std::ranges::fill(key.bias, 0.0f);
  for (size_t row = 0; row < query.weights.rows; ++row) {
    const float balance = balance_of(norm_of(query.weights.row(row)), norm_of(key.weights.row(row)));
    query.scale_output(row, balance * to_base_2);
    key.scale_output(row, 1 / balance);
  }
  transform_outputs(query, hadamard_block_for(head_size));
  transform_outputs(key, hadamard_block_for(head_size));
}

std::vector<float> fold_rotary_scores(FloatLinear& query, FloatLinear& key, size_t head_size) {
  const size_t pairs = head_size / 2;
  std::vector<float> gains(query.weights.rows);
  for (size_t row = 0; row < gains.size(); ++row) {
    gains[row] = head_factor(row, hadamard_block_for(head_size));
    if (row % head_size >= pairs) continue;
    const auto norm_of_pair = [&](const FloatLinear& linear) {
      const double first = norm_of(linear.weights.row(row)),
                   second = norm_of(linear.weights.row(row + pairs));
      return std::sqrt(first * first + second * second);
    };
    const float balance = balance_of(norm_of_pair(query), norm_of_pair(key));
    for (const size_t channel : {row, row + pairs}) {
      query.scale_output(channel, balance * base_2_scale(head_size));
      key.scale_output(channel, 1 / balance);
    }
  }
  return gains;
}

void fold_values(FloatLinear& value, FloatLinear& out, Matrix& samples, size_t head_size) {
  const size_t block = hadamard_block_for(head_size);
  transform_outputs(value, block);
  std::vector<float> factors(out.weights.columns);
  for (size_t i = 0; i < factors.size(); ++i) factors[i] = head_factor(i, block);
  for (Matrix* rows : {&out.weights, &samples}) {
    scale_columns(*rows, factors);
    hadamard(rows->values, {block});
  }
}

}  // namespace enc8::tools
