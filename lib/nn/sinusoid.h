#pragma once

#include <cmath>
#include <cstddef>
#include <numbers>

namespace enc8::detail {

// Sine and cosine interleaved, at wavelengths that rise geometrically from 2 pi to 10000 times that.
inline void write_sinusoid(double position, size_t channels, float* out) {
  const double ratio = std::pow(10000.0, -2.0 / static_cast<double>(channels));
  double angle = position;
  for (size_t i = 0; i < channels; i += 2, angle *= ratio) {
    out[i] = static_cast<float>(std::sin(angle));
    if (i + 1 < channels) out[i + 1] = static_cast<float>(std::cos(angle));
  }
}

// DETR's position of a cell along one axis, given the unpadded cells up to it and in its whole line.
inline double grid_position(double count, double total) {
  return count / (total + 1e-6) * 2 * std::numbers::pi;
}

}  // namespace enc8::detail
