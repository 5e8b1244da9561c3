#include "convert/quantize.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "io/error.h"

namespace enc8::tools {
namespace {

// On the bits, where NaN is the largest of all and the loop vectorizes.
template <class Value>
float largest_magnitude(size_t count, Value value) {
  int32_t largest = 0;
  for (size_t i = 0; i < count; ++i) largest = std::max(largest, std::bit_cast<int32_t>(std::abs(value(i))));
  const auto magnitude = std::bit_cast<float>(largest);
  if (!std::isfinite(magnitude)) throw Error("the weights are so large that they overflow float");
  return magnitude;
}

float least_scale(std::span<const float> row) {
  return std::max(largest_magnitude(row.size(), [&](size_t i) { return row[i]; }) / 127,
                  std::numeric_limits<float>::min());
}

void round_row(std::span<const float> row, float scale, std::span<int8_t> out) {
  constexpr float kRounder = 0x1.8p23f;  // adding it leaves no bits for a fraction
  for (size_t i = 0; i < row.size(); ++i) out[i] = static_cast<int8_t>(row[i] / scale + kRounder - kRounder);
}

}  // namespace

float quantize_row(std::span<const float> row, std::span<int8_t> out) {
  const float scale = least_scale(row);
  round_row(row, scale, out);
  return scale;
}

float quantize_row_in_pairs(std::span<const float> row, std::span<int8_t> out) {
  // Rounding adds at most 1 to a pair's sum, and that sum is an integer: just below 128 is enough.
  const float largest_pair =
      largest_magnitude(row.size() / 2, [&](size_t i) { return row[2 * i] + row[2 * i + 1]; });
  const float scale = std::max(least_scale(row), largest_pair / 127.99f);
  round_row(row, scale, out);
  return scale;
}

}  // namespace enc8::tools
