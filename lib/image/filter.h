#pragma once

// Which inputs make each output along one axis, and with what weights. The arithmetic is Pillow's, to the
// order of its roundings: a filter that widens with the reduction, and weights in fixed point.

#include <cstddef>
#include <cstdint>

namespace enc8::detail {

// Numbered as in Pillow, and so in preprocessor_config.json and in the model file.
enum class Filter { kNearest, kLanczos, kBilinear, kBicubic, kBox, kHamming };

inline constexpr int kWeightBits = 22;  // after the binary point

// A run of inputs. It is never empty.
struct Taps {
  uint32_t first, count;
};

// Walks along the outputs of an axis.
class AxisFilter {
 public:
  AxisFilter(Filter filter, size_t inputs, size_t outputs, size_t first_output);

  // Of the current output.
  Taps taps() const { return taps_; }
  int32_t weight(size_t input) const;

  void advance();

 private:
  void find_taps();
  double response(size_t input) const;

  Filter filter_;
  size_t inputs_;
  double step_;     // inputs for each output
  double stretch_;  // of the filter
  size_t output_;
  double nearest_;  // the centre again, as a running sum whose rounding decides Filter::kNearest's ties
  double centre_ = 0;
  double total_ = 0;  // of the responses
  Taps taps_ = {};
};

}  // namespace enc8::detail
