#pragma once

// The functions that a synthetic run needs, from +, -, * and / alone. Those of the C library differ between
// machines in their last bits, and the model file must not.

#include <algorithm>
#include <cmath>

#include "enc8/model.h"
#include "import/weights.h"

namespace enc8::tools {

// e^x for x <= 0, within 0.0003. It stays clear of subnormal numbers, which are slow.
inline float rough_exp(float x) {
  float power = 1 + std::max(x, -30.0f) / 1024;
  for (int i = 0; i < 10; ++i) power *= power;
  return power;
}

// Within 0.002. Both forms of GELU count as the one with tanh.
inline Matrix roughly_activated(Matrix x, Activation activation) {
  const bool silu = activation == Activation::kSilu;
  const float slope = silu ? 1 : 1.5957691f, cubic = silu ? 0 : 0.0713548f;
  for (float& value : x.values) {
    const float size = std::abs(value);
    const float odds = activation == Activation::kRelu ? 0 : rough_exp(-size * (slope + cubic * size * size));
    value = (value + size) / 2 - size * odds / (1 + odds);
  }
  return x;
}

// A point of the plane, which also stands for the turn that takes (1, 0) there.
struct Turn {
  // Within 0.0001 for up to a radian.
  static Turn by(float angle) {
    const float square = angle * angle;
    return {1 - square / 2 * (1 - square / 12 * (1 - square / 30)),
            angle * (1 - square / 6 * (1 - square / 20 * (1 - square / 42)))};
  }

  Turn operator*(Turn other) const { return {x * other.x - y * other.y, x * other.y + y * other.x}; }

  float x = 1, y = 0;
};

}  // namespace enc8::tools
