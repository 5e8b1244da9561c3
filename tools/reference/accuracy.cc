#include "reference/accuracy.h"

#include <algorithm>
#include <cmath>

#include "io/error.h"

namespace enc8::tools {

void AccuracyMeter::add(std::span<const float> actual, std::span<const float> expected,
                        const std::vector<bool>& ignored) {
  constexpr double kCap = 200;
  if (actual.size() != expected.size())
    throw Error("cannot compare ", actual.size(), " values with ", expected.size());
  for (size_t row = 0; row < expected.size() / width_; ++row) {
    if (!ignored.empty() && ignored[row]) continue;
    double signal = 0, noise = 0;
    for (size_t i = row * width_; i < (row + 1) * width_; ++i) {
      const double error = std::abs(static_cast<double>(actual[i]) - expected[i]);
      signal += static_cast<double>(expected[i]) * expected[i];
      noise += error * error;
      largest_error_ = std::isnan(error) ? INFINITY : std::max(largest_error_, error);
    }
    signal = std::max(signal, least_signal_ * least_signal_ * static_cast<double>(width_));
    const double ratio = noise == 0 ? kCap : 10 * std::log10(signal / noise);
    ratios_.push_back(std::isnan(ratio) ? -kCap : std::clamp(ratio, -kCap, kCap));
  }
}

Accuracy AccuracyMeter::result() const {
  std::vector<double> ratios = ratios_;
  if (ratios.empty()) throw Error("every token is padding, so there is nothing to compare");
  std::ranges::sort(ratios);
  return {ratios[ratios.size() / 2], ratios[ratios.size() / 100], largest_error_};
}

Accuracy measure_accuracy(std::span<const float> actual, std::span<const float> expected, size_t width,
                          const std::vector<bool>& ignored) {
  AccuracyMeter meter(width);
  meter.add(actual, expected, ignored);
  return meter.result();
}

}  // namespace enc8::tools
