#include "convert/quantize.h"

#include <algorithm>
#include <catch_amalgamated.hpp>
#include <cmath>
#include <limits>

#include "convert/quantized_layer.h"
#include "convert/rounding_refiner.h"
#include "support/random.h"

namespace enc8::testing {
namespace {

TEST_CASE("Clipping pairs keeps their bound, and rounds better than plain scaling") {
  const size_t length = GENERATE(1, 7, 384);
  Random random;
  double plain_error = 0, clipped_error = 0;
  for (int i = 0; i < 50; ++i) {
    const std::vector<float> row = random.normal(length, 1, i % 2 == 0 ? 0 : 30);
    std::vector<int8_t> steps(length);
    const auto error = [&](float scale) {
      double sum = 0;
      for (size_t j = 0; j < length; ++j)
        sum += std::pow(row[j] / scale - static_cast<float>(steps[j]), 2) * scale * scale;
      return sum;
    };
    plain_error += error(tools::quantize_row_in_pairs(row, steps));
    clipped_error += error(tools::quantize_row_in_clipped_pairs(row, steps));
    int largest_pair = 0;
    for (size_t j = 0; j + 1 < length; j += 2)
      largest_pair = std::max(largest_pair, std::abs(steps[j] + steps[j + 1]));
    CHECK(largest_pair <= 128);
    CHECK(std::ranges::min(steps) >= -127);
  }
  CHECK(clipped_error < plain_error + (length == 1 ? 1e-6 : 0));
}

using tools::Matrix;

Matrix random_matrix(size_t rows, size_t columns, Random& random) {
  Matrix matrix(rows, columns);
  matrix.values = random.normal(rows * columns);
  return matrix;
}

// Mixtures of the rows of `directions`, and a little noise.
Matrix correlated(size_t rows, const Matrix& directions, Random& random) {
  Matrix x = random_matrix(rows, directions.columns, random);
  for (size_t row = 0; row < rows; ++row) {
    const std::vector<float> amounts = random.normal(directions.rows);
    for (size_t i = 0; i < x.columns; ++i) {
      x.row(row)[i] /= 4;
      for (size_t j = 0; j < amounts.size(); ++j) x.row(row)[i] += amounts[j] * directions.row(j)[i];
    }
  }
  return x;
}

// The sum of the products' squared errors, with the inputs left in float.
double noise_of(const tools::QuantizedLinear& rounded, const Matrix& weights, const Matrix& inputs) {
  double noise = 0;
  for (size_t t = 0; t < inputs.rows; ++t) {
    std::vector<float> x(inputs.row(t).begin(), inputs.row(t).end());
    for (size_t i = 0; i < rounded.gains.size(); ++i) x[i] *= rounded.gains[i];
    tools::hadamard(x, rounded.transform);
    for (size_t row = 0; row < weights.rows; ++row) {
      double error = 0;
      for (size_t i = 0; i < x.size(); ++i) {
        error += double{rounded.scales[row]} * rounded.weights[row * x.size() + i] * x[i] -
                 double{weights.row(row)[i]} * inputs.row(t)[i];
      }
      noise += error * error;
    }
  }
  return noise;
}

bool within_bounds(const tools::QuantizedLinear& rounded) {
  bool within = true;
  for (size_t row = 0; row < rounded.outputs; ++row) {
    const int8_t* steps = &rounded.weights[row * rounded.inputs];
    std::vector<int> group_squares(rounded.inputs / 64 + 2);
    for (size_t i = 0; i < rounded.inputs; ++i) {
      within &= std::abs(steps[i]) <= (rounded.bits == 7 ? 63 : 127);
      within &= i % 2 == 0 || std::abs(steps[i - 1] + steps[i]) <= 128;
      group_squares[i / 128 * 2 + i % 4 / 2] += steps[i] * steps[i];
    }
    within &= rounded.bits == 8 || std::ranges::max(group_squares) <= 181 * 181;
  }
  return within;
}

tools::QuantizedLinear quantize_given(const Matrix& weights, const Matrix& samples, size_t bits) {
  tools::FloatLinear linear(weights.rows, weights.columns);
  linear.weights = weights;
  return tools::quantize_linear(linear, tools::Feed::kResidualStream, bits, {.samples = samples});
}

TEST_CASE("Samples halve the noise on inputs like them, and add less than half on white noise") {
  const size_t inputs = GENERATE(75, 160, 256), bits = GENERATE(7, 8);
  CAPTURE(inputs, bits);
  Random random;
  const Matrix weights = random_matrix(70, inputs, random), directions = random_matrix(4, inputs, random);
  const auto plain = quantize_given(weights, {0, 0}, bits),
             refined = quantize_given(weights, correlated(100, directions, random), bits);
  CHECK(within_bounds(refined));
  const Matrix alike = correlated(20, directions, random), others = random_matrix(20, inputs, random);
  CHECK(noise_of(refined, weights, alike) < 0.5 * noise_of(plain, weights, alike));
  CHECK(noise_of(refined, weights, others) < 1.5 * noise_of(plain, weights, others));
}

TEST_CASE("On even weights and inputs, a partial Hadamard transform is as good as a whole one") {
  const size_t inputs = GENERATE(192, 256), bits = GENERATE(7, 8);
  CAPTURE(inputs, bits);
  Random random;
  tools::FloatLinear linear(70, inputs);
  linear.weights = random_matrix(70, inputs, random);
  const Matrix directions = random_matrix(4, inputs, random), samples = correlated(100, directions, random);
  const auto whole = quantize_given(linear.weights, samples, bits);
  const auto partial = tools::quantize_linear(linear, tools::Feed::kResidualStream, bits,
                                              {.samples = samples, .mild_outliers = true});
  CHECK(partial.transform.partial == (inputs % 128 == 0));
  CHECK(within_bounds(partial));
  const Matrix alike = correlated(20, directions, random);
  CHECK(noise_of(partial, linear.weights, alike) < 1.2 * noise_of(whole, linear.weights, alike));
}

TEST_CASE("Samples reveal a large channel that the weights do not") {
  Random random;
  const Matrix weights = random_matrix(32, 128, random);
  Matrix samples = random_matrix(100, 128, random);
  for (size_t t = 0; t < samples.rows; ++t) samples.row(t)[5] = 100;
  const auto plain = quantize_given(weights, {0, 0}, 8), refined = quantize_given(weights, samples, 8);
  // Channel 5 has 128 times its share of the power and the others none, so (0.5 / 128.5)^(1/4) is 1/4.
  CHECK(refined.gains[5] / plain.gains[5] / (refined.gains[7] / plain.gains[7]) ==
        Catch::Approx(0.25).margin(0.02));
}

TEST_CASE("Before a norm, channels count by the square root of its weight, within bounds") {
  CHECK(tools::factors_before_norm({2, -8, 0.5f, 0, 1000}) == std::vector{1.0f, 2.0f, 0.5f, 0.25f, 4.0f});
  CHECK(tools::factors_before_norm({0, 0, 3}) == std::vector{1.0f, 1.0f, 4.0f});
}

TEST_CASE("Refining keeps the bounds where nearly every weight is at one") {
  const size_t inputs = GENERATE(1, 2, 7, 131), bits = GENERATE(7, 8);
  CAPTURE(inputs, bits);
  Random random;
  tools::FloatLinear linear(8, inputs);
  linear.weights.values = random.normal(8 * inputs, 0.002f, 1);
  tools::QuantizedLinear rounded = tools::round_weights(linear, bits);
  for (float& weight : linear.weights.values) weight *= 1.5f;  // all are then pulled outward
  const double before = noise_of(rounded, linear.weights, linear.weights);
  tools::RoundingRefiner(linear.weights).refine(linear.weights, rounded);
  CHECK(within_bounds(rounded));
  CHECK(noise_of(rounded, linear.weights, linear.weights) <= before);
}

TEST_CASE("Samples that are zero, huge or not finite do no harm") {
  using Limits = std::numeric_limits<float>;
  const float value =
      GENERATE(0.0f, Limits::denorm_min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN());
  const size_t spoiled = GENERATE(1, 40);
  CAPTURE(value, spoiled);
  Random random;
  Matrix weights = random_matrix(32, 64, random), samples = random_matrix(40, 64, random);
  std::ranges::fill(weights.row(3), 0.0f);
  for (size_t row = 0; row < weights.rows; ++row) weights.row(row)[9] = 0;
  std::fill_n(samples.values.begin(), spoiled * samples.columns, value);
  const Matrix inputs = random_matrix(20, 64, random);
  CHECK(noise_of(quantize_given(weights, samples, 8), weights, inputs) <
        1.25 * noise_of(quantize_given(weights, {0, 0}, 8), weights, inputs));
}

}  // namespace
}  // namespace enc8::testing
