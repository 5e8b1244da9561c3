#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace enc8::tools {

// A token's signal-to-noise ratio is 20 log10(|expected| / |actual - expected|), in dB, capped at 200.
struct Accuracy {
  double median_snr = 0;
  double first_percentile_snr = 0;
  double largest_error = 0;
};

// Over rows of `width` values, leaving out those that `ignored` marks. NaN in a row counts as -200 dB.
Accuracy measure_accuracy(std::span<const float> actual, std::span<const float> expected, size_t width,
                          const std::vector<bool>& ignored = {});

}  // namespace enc8::tools
