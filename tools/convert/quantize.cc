#include "convert/quantize.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "io/error.h"
#include "kernels/seven_bits.h"

namespace enc8::tools {
namespace {

namespace seven_bits = detail::seven_bits;

// On the bits, where NaN is the largest of all and the loop vectorizes.
template <class Value>
float largest_magnitude(size_t count, Value value) {
  int32_t largest = 0;
  for (size_t i = 0; i < count; ++i) largest = std::max(largest, std::bit_cast<int32_t>(std::abs(value(i))));
  const auto magnitude = std::bit_cast<float>(largest);
  if (!std::isfinite(magnitude)) throw Error("the weights are so large that they overflow float");
  return magnitude;
}

// The scale at which the largest magnitude is `top`.
float least_scale(std::span<const float> row, float top = 127) {
  return std::max(largest_magnitude(row.size(), [&](size_t i) { return row[i]; }) / top,
                  std::numeric_limits<float>::min());
}

float round_to_even(float value) {
  constexpr float kRounder = 0x1.8p23f;  // adding it leaves no bits for a fraction
  return value + kRounder - kRounder;
}

void round_row(std::span<const float> row, float scale, std::span<int8_t> out) {
  for (size_t i = 0; i < row.size(); ++i) out[i] = static_cast<int8_t>(round_to_even(row[i] / scale));
}

// A sum for each index modulo 4. Sums that are kept apart like this vectorize, with the same bits everywhere.
using QuadSums = std::array<float, 4>;

// `values` are whole blocks.
float largest_group_norm(std::span<const float> values) {
  float largest = 0;
  for (size_t block = 0; block < values.size(); block += seven_bits::kBlock) {
    QuadSums squares = {};
    for (size_t i = block; i < block + seven_bits::kBlock; i += 4) {
      for (size_t j = 0; j < 4; ++j) squares[j] += values[i + j] * values[i + j];
    }
    largest = std::max({largest, squares[0] + squares[1], squares[2] + squares[3]});
  }
  return std::sqrt(largest);
}

// `values` are whole quads.
float squared_error(std::span<const float> values, float step, std::span<const float> steps) {
  QuadSums squares = {};
  for (size_t i = 0; i < values.size(); i += 4) {
    for (size_t j = 0; j < 4; ++j) {
      const float error = values[i + j] - steps[i + j] * step;
      squares[j] += error * error;
    }
  }
  return squares[0] + squares[1] + squares[2] + squares[3];
}

// Rounds `values` to multiples of `step`, clipping them at 63 steps, and returns the sum of the squared
// errors.
float round_and_clip(std::span<const float> values, float step, std::span<float> steps) {
  constexpr int kTop = seven_bits::kLargestWeight;
  const float factor = 1 / step;
  for (size_t i = 0; i < values.size(); ++i) {
    steps[i] =
        static_cast<float>(std::clamp(static_cast<int>(round_to_even(values[i] * factor)), -kTop, kTop));
  }
  return squared_error(values, step, steps);
}

// Rounding adds at most 1 to a pair's sum, and that sum is an integer: just below 128 is enough.
constexpr float kLargestPair = 127.99f;

float least_scale_for_pairs(std::span<const float> row) {
  const float largest_pair =
      largest_magnitude(row.size() / 2, [&](size_t i) { return row[2 * i] + row[2 * i + 1]; });
  return std::max(least_scale(row), largest_pair / kLargestPair);
}

// As round_and_clip, for values whose first half pairs with the second. Both members of a pair give way.
float round_and_clip_pairs(std::span<const float> values, float step, std::span<float> steps) {
  const auto clip = [](float x, float top) {
    return (std::abs(x + top) - std::abs(x - top)) / 2;
  };  // vectorizes
  const size_t pairs = values.size() / 2;
  const float factor = 1 / step;
  for (size_t i = 0; i < pairs; ++i) {
    const float a = clip(values[i] * factor, 127), b = clip(values[pairs + i] * factor, 127);
    const float excess = (a + b - clip(a + b, kLargestPair)) / 2;
    steps[i] = round_to_even(a - excess);
    steps[pairs + i] = round_to_even(b - excess);
  }
  return squared_error(values, step, steps);
}

}  // namespace

float quantize_row(std::span<const float> row, std::span<int8_t> out) {
  const float scale = least_scale(row);
  round_row(row, scale, out);
  return scale;
}

float quantize_row_in_pairs(std::span<const float> row, std::span<int8_t> out) {
  const float scale = least_scale_for_pairs(row);
  round_row(row, scale, out);
  return scale;
}

// Steps that differ by this little already round differently, so one of them is also luckier than the rest.
float quantize_row_in_clipped_pairs(std::span<const float> row, std::span<int8_t> out) {
  constexpr int kTrials = 8;
  constexpr float kSpacing = 0.007f;

  const float unit = least_scale_for_pairs(row);
  std::vector<float> values(detail::round_up(row.size(), 4)), steps(values.size()), best(values.size());
  const auto place = [&](size_t i) { return i % 2 * (values.size() / 2) + i / 2; };
  for (size_t i = 0; i < row.size(); ++i) values[place(i)] = row[i] / unit;

  float best_step = 1, least_error = std::numeric_limits<float>::infinity();
  for (int trial = 0; trial < kTrials; ++trial) {
    const float step = 1 + kSpacing * static_cast<float>(1 - trial);
    const float error = round_and_clip_pairs(values, step, steps);
    if (error >= least_error) continue;
    least_error = error;
    best_step = step;
    best.swap(steps);
  }
  for (size_t i = 0; i < row.size(); ++i) out[i] = static_cast<int8_t>(best[place(i)]);
  return std::max(unit * best_step, std::numeric_limits<float>::min());
}

// The first step that is tried meets the bounds however the values round. Rounding seldom adds that much to a
// norm, and clipping one peak can cost less than a finer step gains, so finer ones are tried too.
float quantize_row_to_seven_bits(std::span<const float> row, std::span<int8_t> out) {
  constexpr int kTrials = 8;
  constexpr float kRefinement = 0.992f;

  // In these units, no square overflows or vanishes.
  const float unit = least_scale(row, seven_bits::kLargestWeight);
  std::vector<float> values(detail::round_up(row.size(), seven_bits::kBlock)), steps(values.size());
  std::ranges::transform(row, values.begin(), [=](float value) { return value / unit; });

  float step = std::max(1.0f, largest_group_norm(values) / seven_bits::kNormBeforeRounding);
  float best_step = step, least_error = std::numeric_limits<float>::infinity();
  for (int trial = 0; trial < kTrials; ++trial, step *= kRefinement) {
    const float error = round_and_clip(values, step, steps);
    if (largest_group_norm(steps) > seven_bits::kLargestNorm) break;
    if (error >= least_error) continue;
    least_error = error;
    best_step = step;
    std::ranges::transform(std::span(steps).first(row.size()), out.begin(),
                           [](float n) { return static_cast<int8_t>(n); });
  }
  return std::max(unit * best_step, std::numeric_limits<float>::min());
}

}  // namespace enc8::tools
