#include "convert/patch_projection.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "stems/patch_row.h"

namespace enc8::tools {
namespace {

// Each filter loses its mean, which inputs of mean zero do not feel.
FloatLinear split_means(const Affine& source, Matrix& mean_weights) {
  const FloatLinear plain(source);
  const size_t area = plain.weights.columns / mean_weights.rows;
  FloatLinear rest(plain.weights.rows, detail::patch_row::half_length(plain.weights.columns));
  rest.bias = plain.bias;
  for (size_t row = 0; row < plain.weights.rows; ++row) {
    for (size_t channel = 0; channel < mean_weights.rows; ++channel) {
      const std::span<const float> filter = plain.weights.row(row).subspan(channel * area, area);
      const float sum = mean_weights.row(channel)[row] = std::accumulate(filter.begin(), filter.end(), 0.0f);
      std::ranges::transform(filter, &rest.weights.row(row)[channel * area],
                             [=](float weight) { return weight - sum / static_cast<float>(area); });
    }
  }
  return rest;
}

QuantizedLinear quantize_in_two_halves(FloatLinear exact) {
  // The second half's weights are this much finer, and its inputs this much smaller. More would let those
  // inputs' own rounding show.
  constexpr float kRefinement = 16;

  const QuantizedLinear coarse = quantize_linear(exact, Feed::kOther);
  QuantizedLinear result = coarse;
  result.inputs *= 2;
  for (const float gain : coarse.gains) result.gains.push_back(gain / kRefinement);
  result.weights.clear();
  for (size_t row = 0; row < coarse.outputs; ++row) {
    const std::span<float> weights = exact.weights.row(row);
    std::ranges::transform(weights, coarse.gains, weights.begin(), std::divides());
    hadamard(weights, coarse.hadamard_block);

    const auto rounded = std::span(coarse.weights).subspan(row * coarse.inputs, coarse.inputs);
    result.weights.insert(result.weights.end(), rounded.begin(), rounded.end());
    const float step = coarse.scales[row] * static_cast<float>(coarse.hadamard_block);
    for (size_t i = 0; i < coarse.inputs; ++i) {
      const float error = std::round(kRefinement * (weights[i] / step - static_cast<float>(rounded[i])));
      result.weights.push_back(static_cast<int8_t>(std::clamp(error, -64.0f, 64.0f)));  // the bound on a pair
    }
  }
  return result;
}

}  // namespace

PatchProjection quantize_patch_projection(const Affine& source, size_t channels) {
  Matrix mean_weights(channels, source.weight.rows);
  QuantizedLinear linear = quantize_in_two_halves(split_means(source, mean_weights));
  return {std::move(linear), std::move(mean_weights)};
}

}  // namespace enc8::tools
