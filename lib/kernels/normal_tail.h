#pragma once

// The probability that a standard normal variable exceeds d, as 32 parabolas that the compiler fits.

#include <array>
#include <cstddef>
#include <numbers>

namespace enc8::detail::normal_tail {

// A distance of up to kEnd is in the piece nearest to d * (kDensity + kCrowding * d). Pieces narrow further
// out, where the tail falls faster for its size.
inline constexpr size_t kPieces = 32;
inline constexpr float kEnd = 6, kDensity = 4.4f, kCrowding = 0.14f;

// The quotient of two series whose terms are all positive: for the integral of the density, and for its
// inverse.
constexpr double exact(double d) {
  double integral = 0, inverse = 0, odd_term = d, even_term = 1;
  for (int n = 1; n < 100; ++n) {
    integral += odd_term, inverse += even_term;
    odd_term *= d * d / (2 * n + 1), even_term *= d * d / (2 * n);
  }
  return 0.5 - integral / inverse * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

constexpr double distance_at(double place) {
  double d = 0;
  for (int i = 0; i < 20; ++i) d = place / (kDensity + kCrowding * d);
  return d;
}

// For the powers 0, 1 and 2 of d, each piece's coefficient. A parabola meets the tail at its piece's three
// Chebyshev nodes.
constexpr std::array<std::array<float, kPieces>, 3> parabolas() {
  std::array<std::array<float, kPieces>, 3> table = {};
  for (size_t piece = 0; piece < kPieces; ++piece) {
    const auto node = [=](double side) {
      return distance_at(static_cast<double>(piece) + side * std::numbers::sqrt3 / 4);
    };
    const double a = node(-1), b = node(0), c = node(1), at_b = exact(b);
    const double slope = (at_b - exact(a)) / (b - a), curve = ((exact(c) - at_b) / (c - b) - slope) / (c - a);
    table[0][piece] = static_cast<float>(at_b - slope * b + curve * a * b);
    table[1][piece] = static_cast<float>(slope - curve * (a + b));
    table[2][piece] = static_cast<float>(curve);
  }
  return table;
}

}  // namespace enc8::detail::normal_tail
