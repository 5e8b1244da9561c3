#include "convert/patch_projection.h"

#include <algorithm>
#include <numeric>

#include "stems/patch_row.h"

namespace enc8::tools {
namespace {

// Each filter loses its mean, which inputs of mean zero do not feel.
FloatLinear split_means(const Affine& source, Matrix& mean_weights) {
  const FloatLinear plain(source);
  const size_t area = plain.weights.columns / mean_weights.rows;
  FloatLinear rest(plain.weights.rows, detail::patch_row::length(plain.weights.columns));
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

}  // namespace

PatchProjection quantize_patch_projection(const Affine& source, size_t channels) {
  Matrix mean_weights(channels, source.weight.rows);
  QuantizedLinear linear = quantize_linear(split_means(source, mean_weights), Feed::kOther);
  return {std::move(linear), std::move(mean_weights)};
}

}  // namespace enc8::tools
