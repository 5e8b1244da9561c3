#include "image/filter.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace enc8::detail {
namespace {

double radius(Filter filter) {
  switch (filter) {
    case Filter::kLanczos: return 3;
    case Filter::kBicubic: return 2;
    case Filter::kBox: return 0.5;
    default: return 1;
  }
}

double sinc(double x) { return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi); }

// Pillow's constants are floats, which do not add up to 1, and it treats the centre apart.
double hamming_window(double x) {
  return x == 0 ? 1 : double{0.54F} + double{0.46F} * std::cos(x * std::numbers::pi);
}

}  // namespace

AxisFilter::AxisFilter(Filter filter, size_t inputs, size_t outputs, size_t first_output)
    : filter_(filter),
      inputs_(inputs),
      step_(static_cast<double>(inputs) / static_cast<double>(outputs)),
      stretch_(std::max(step_, 1.0)),
      output_(first_output),
      nearest_(step_ / 2) {
  for (size_t i = 0; filter == Filter::kNearest && i < first_output; ++i) nearest_ += step_;
  find_taps();
}

void AxisFilter::advance() {
  ++output_;
  nearest_ += step_;
  find_taps();
}

void AxisFilter::find_taps() {
  const auto last = static_cast<double>(inputs_ - 1);
  if (filter_ == Filter::kNearest) {
    taps_ = {static_cast<uint32_t>(std::min(nearest_, last)), 1};
    total_ = 1;
    return;
  }
  centre_ = (static_cast<double>(output_) + 0.5) * step_;
  const double reach = radius(filter_) * stretch_;
  const auto first = static_cast<uint32_t>(std::clamp(centre_ - reach + 0.5, 0.0, last));
  const auto end = static_cast<uint32_t>(std::clamp(centre_ + reach + 0.5, first + 1.0, last + 1));
  taps_ = {first, end - first};
  total_ = 0;
  for (size_t input = first; input < end; ++input) total_ += response(input);
}

double AxisFilter::response(size_t input) const {
  if (filter_ == Filter::kNearest) return 1;
  const double offset = (static_cast<double>(input) - centre_ + 0.5) * (1 / stretch_);
  if (filter_ == Filter::kBox) return offset > -0.5 && offset <= 0.5 ? 1 : 0;
  const double x = std::abs(offset);
  if (x >= radius(filter_)) return 0;
  switch (filter_) {
    case Filter::kLanczos: return sinc(x) * sinc(x / 3);
    case Filter::kBicubic: return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;
    case Filter::kHamming: return sinc(x) * hamming_window(x);
    default: return 1 - x;
  }
}

int32_t AxisFilter::weight(size_t input) const {
  if (total_ == 0) return 0;
  const double scaled = response(input) / total_ * (1 << kWeightBits);
  return static_cast<int32_t>(scaled + std::copysign(0.5, scaled));
}

}  // namespace enc8::detail
