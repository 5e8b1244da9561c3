// Models were trained on Pillow's resizing, so this keeps to its arithmetic: a filter that widens with the
// reduction, weights in fixed point, and a rounding to 8 bits between the horizontal and the vertical pass.

#include "picture/resize.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace enc8::tools {
namespace {

constexpr int kFractionBits = 22;
constexpr int32_t kOne = 1 << kFractionBits;

// One output value, as a weighted sum of the inputs from `first` on.
struct Taps {
  size_t first;
  std::vector<int32_t> weights;
};

double sinc(double x) { return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi); }

double radius(Filter filter) {
  switch (filter) {
    case Filter::kLanczos: return 3;
    case Filter::kBicubic: return 2;
    case Filter::kBox: return 0.5;
    default: return 1;
  }
}

double response(Filter filter, double offset) {
  if (filter == Filter::kBox) return offset > -0.5 && offset <= 0.5 ? 1 : 0;
  const double x = std::abs(offset);
  if (x >= radius(filter)) return 0;
  switch (filter) {
    case Filter::kLanczos: return sinc(x) * sinc(x / 3);
    case Filter::kBicubic: return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;
    case Filter::kHamming: return sinc(x) * (0.54 + 0.46 * std::cos(x * std::numbers::pi));
    default: return 1 - x;
  }
}

Taps filter_taps(Filter filter, double centre, double width, size_t inputs) {
  const double reach = radius(filter) * width;
  const auto first = static_cast<size_t>(std::max(std::round(centre - reach), 0.0));
  const size_t end = std::min(static_cast<size_t>(std::round(centre + reach)), inputs);
  std::vector<double> weights;
  for (size_t i = first; i < end; ++i) {
    weights.push_back(response(filter, (static_cast<double>(i) - centre + 0.5) * (1 / width)));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  Taps taps{first, {}};
  for (const double weight : weights) {
    taps.weights.push_back(total == 0 ? 0 : static_cast<int32_t>(std::lround(weight / total * kOne)));
  }
  return taps;
}

std::vector<Taps> axis_taps(Filter filter, size_t inputs, size_t outputs) {
  const double step = static_cast<double>(inputs) / static_cast<double>(outputs);
  std::vector<Taps> taps;
  double nearest = step / 2;  // a running sum, whose rounding decides the ties
  for (size_t i = 0; i < outputs; ++i, nearest += step) {
    taps.push_back(
        filter == Filter::kNearest
            ? Taps{std::min(static_cast<size_t>(nearest), inputs - 1), {kOne}}
            : filter_taps(filter, (static_cast<double>(i) + 0.5) * step, std::max(step, 1.0), inputs));
  }
  return taps;
}

// Resizes the rows, and writes them as columns. Two such passes resize both axes.
Picture resize_rows_and_transpose(const Picture& picture, size_t width, Filter filter) {
  constexpr size_t kChannels = Picture::kChannels;
  const std::vector<Taps> columns = axis_taps(filter, picture.extent.width, width);
  Picture result({.height = width, .width = picture.extent.height});
  for (size_t y = 0; y < picture.extent.height; ++y) {
    for (size_t x = 0; x < width; ++x) {
      const Taps& taps = columns[x];
      const uint8_t* in = picture.values.data() + (y * picture.extent.width + taps.first) * kChannels;
      uint8_t* out = result.values.data() + (x * result.extent.width + y) * kChannels;
      for (size_t channel = 0; channel < kChannels; ++channel) {
        int32_t sum = kOne / 2;
        for (size_t i = 0; i < taps.weights.size(); ++i) sum += taps.weights[i] * in[i * kChannels + channel];
        out[channel] = static_cast<uint8_t>(std::clamp(sum >> kFractionBits, 0, UINT8_MAX));
      }
    }
  }
  return result;
}

}  // namespace

Picture resize(const Picture& picture, Extent extent, Filter filter) {
  return resize_rows_and_transpose(resize_rows_and_transpose(picture, extent.width, filter), extent.height,
                                   filter);
}

}  // namespace enc8::tools
