#include "convert/rounding_refiner.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/seven_bits.h"
#include "reference/arithmetic.h"

namespace enc8::tools {
namespace {

constexpr size_t kRefinedBlock = detail::seven_bits::kBlock;

// Real inputs are only somewhat like the samples. So the samples' correlations count for this much, and white
// noise of this much of their power is added.
constexpr float kTrustInCorrelations = 0.5f;
constexpr float kWhiteNoise = 0.3f;

// Whether a block that kept its bounds still does with `value` at index i.
bool keeps_bounds(std::span<const int8_t> block, size_t i, int value, size_t bits) {
  namespace seven_bits = detail::seven_bits;
  if (bits == 8) {
    const size_t partner = i ^ 1;
    return std::abs(value) <= 127 && (partner == block.size() || std::abs(value + block[partner]) <= 128);
  }
  int squares = value * value - block[i] * block[i];
  for (size_t j = 0; j < block.size(); ++j) squares += j % 4 / 2 == i % 4 / 2 ? block[j] * block[j] : 0;
  return std::abs(value) <= seven_bits::kLargestWeight &&
         squares <= seven_bits::kLargestNorm * seven_bits::kLargestNorm;
}

// With e the errors in steps and M the moments, the noise is e M e. `pulls` is M e, and `costs` is half of
// M's diagonal. A step of weight i toward its pull lowers the noise by 2 (|pulls[i]| - costs[i]).
void descend(const Matrix& moments, std::vector<float> costs, std::span<float> pulls, std::span<int8_t> block,
             size_t bits) {
  constexpr int32_t kIndexBits = kRefinedBlock - 1;
  const auto size = static_cast<int32_t>(block.size());
  for (int32_t step = 0; step < size; ++step) {
    // Positive floats order as their bits do. With the index in the last few, the search vectorizes.
    int32_t best = 0;
    for (int32_t i = 0; i < size; ++i)
      best = std::max(best, (std::bit_cast<int32_t>(std::abs(pulls[i]) - costs[i]) & ~kIndexBits) | i);
    if (best <= kIndexBits) return;
    const size_t i = best & kIndexBits;
    const int direction = pulls[i] > 0 ? 1 : -1;
    if (!keeps_bounds(block, i, block[i] + direction, bits)) {
      costs[i] = std::numeric_limits<float>::infinity();
      continue;
    }
    block[i] = static_cast<int8_t>(block[i] + direction);
    const std::span<const float> changes = moments.row(i);
    for (size_t j = 0; j < pulls.size(); ++j) pulls[j] -= static_cast<float>(direction) * changes[j];
  }
}

}  // namespace

RoundingRefiner::RoundingRefiner(const Matrix& samples, HadamardTransform transform) {
  double power = 0;
  for (const double value : samples.values) power += value * value;
  if (power == 0) return;
  const auto scale = static_cast<float>(static_cast<double>(samples.columns) / power);
  for (size_t first = 0; first < samples.columns; first += kRefinedBlock) {
    const size_t size = std::min(kRefinedBlock, samples.columns - first);
    const Matrix block = submatrix(samples, 0, samples.rows, first, size);
    Matrix moments = product(transposed(block), block);
    for (size_t i = 0; i < size; ++i) {
      const float own = moments.row(i)[i] * scale + kWhiteNoise;
      for (float& moment : moments.row(i)) moment *= scale * kTrustInCorrelations;
      moments.row(i)[i] = own;
    }
    hadamard(moments.values, transform);
    moments = transposed(moments);
    hadamard(moments.values, transform);
    moments_.push_back(std::move(moments));
  }
}

void RoundingRefiner::refine(const Matrix& exact, QuantizedLinear& rounded) const {
  constexpr size_t kRowsAtOnce = 64;
  for (size_t top = 0; top < exact.rows; top += kRowsAtOnce) {
    size_t left = 0;
    for (const Matrix& moments : moments_) {
      const auto block_of = [&](size_t row) {
        return std::span(rounded.weights).subspan((top + row) * exact.columns + left, moments.rows);
      };
      Matrix errors = submatrix(exact, top, std::min(kRowsAtOnce, exact.rows - top), left, moments.rows);
      for (size_t row = 0; row < errors.rows; ++row) {
        std::ranges::transform(errors.row(row), block_of(row), errors.row(row).begin(),
                               [scale = rounded.scales[top + row]](float weight, float steps) {
                                 return weight / scale - steps;
                               });
      }
      std::vector<float> costs(moments.rows);
      for (size_t i = 0; i < costs.size(); ++i) costs[i] = moments.row(i)[i] / 2;
      Matrix pulls = product(errors, moments);
      for (size_t row = 0; row < errors.rows; ++row)
        descend(moments, costs, pulls.row(row), block_of(row), rounded.bits);
      left += moments.rows;
    }
  }
}

}  // namespace enc8::tools
