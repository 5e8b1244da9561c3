#pragma once

// GELU is max(x, 0) less d times the probability that a standard normal variable exceeds d, where d is |x|.
// The compiler fits that product with 16 cubics.

#include <array>
#include <cstddef>
#include <numbers>

namespace enc8::detail::normal_tail {

// A distance of up to kEnd is in the piece nearest to d * (d + kOffset) / kDivisor. Pieces narrow further
// out, where the tail falls faster for its size.
inline constexpr size_t kPieces = 16;
inline constexpr float kEnd = 6, kOffset = 35.25f, kDivisor = 16;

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
  for (int i = 0; i < 20; ++i) d = place * kDivisor / (d + kOffset);
  return d;
}

// Where a piece's cubic is exact. These are its Chebyshev nodes, leaning towards the smaller values so as to
// even out the relative error. The first piece is half as wide, and passes through the origin.
constexpr std::array<double, 4> nodes(size_t piece) {
  if (piece == 0) return {0, distance_at(0.13), distance_at(0.33), distance_at(0.48)};
  std::array<double, 4> result = {-0.924, -0.383, 0.383, 0.924};
  const auto middle = static_cast<double>(piece);
  for (double& node : result) node = distance_at(middle + (node + 0.015 * middle * (1 - node * node)) / 2);
  return result;
}

// For the powers 0 to 3 of d, each piece's coefficient. From the highest down, it is the divided difference
// of what the higher terms leave, which also makes up for their rounding.
constexpr std::array<std::array<float, kPieces>, 4> cubics() {
  std::array<std::array<float, kPieces>, 4> table = {};
  for (size_t piece = 0; piece < kPieces; ++piece) {
    const std::array<double, 4> at = nodes(piece);
    for (size_t power = 4; power-- > 0;) {
      double difference = 0;
      for (size_t i = 0; i <= power; ++i) {
        double higher = 0;
        for (size_t n = 4; n-- > 0;) higher = higher * at[i] + table[n][piece];
        double left = at[i] * exact(at[i]) - higher;
        for (size_t j = 0; j <= power; ++j) left /= j == i ? 1 : at[i] - at[j];
        difference += left;
      }
      table[power][piece] = static_cast<float>(difference);
    }
  }
  return table;
}

}  // namespace enc8::detail::normal_tail
