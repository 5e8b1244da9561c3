#include "convert/quantize.h"

#include <algorithm>
#include <catch_amalgamated.hpp>
#include <cmath>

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

}  // namespace
}  // namespace enc8::testing
