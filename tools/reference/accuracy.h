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

// Compares rows of `width` values, which may come a batch at a time. NaN in a row counts as -200 dB.
class AccuracyMeter {
 public:
  // A row whose root mean square is below `least_signal` counts as having that much. This is for values such
  // as logits, where an error is no worse for being near zero.
  explicit AccuracyMeter(size_t width, double least_signal = 0)
      : width_(width), least_signal_(least_signal) {}

  // Leaves out the rows that `ignored` marks.
  void add(std::span<const float> actual, std::span<const float> expected,
           const std::vector<bool>& ignored = {});
  Accuracy result() const;

 private:
  size_t width_;
  double least_signal_;
  std::vector<double> ratios_;
  double largest_error_ = 0;
};

// The same, for rows that are all at hand.
Accuracy measure_accuracy(std::span<const float> actual, std::span<const float> expected, size_t width,
                          const std::vector<bool>& ignored = {});

}  // namespace enc8::tools
