#include "convert/quantized_convolution.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "convert/shaped_rounding.h"
#include "kernels/convolution.h"

namespace enc8::tools {
namespace {

using detail::kChannelGroup;
using detail::kWinogradPoints;

// The batch norm goes into the weights and the bias, and channels become the innermost inputs. Outputs are
// padded, and each tap has `channels` inputs.
FloatLinear fold_convolution(const FloatConvolution& convolution, size_t channels) {
  const BatchNorm& norm = convolution.norm;
  const Matrix weights = convolution.weight.read(), gains = norm.weight.read(), biases = norm.bias.read(),
               means = norm.mean.read(), variances = norm.variance.read();
  const size_t taps = convolution.kernel * convolution.kernel;
  FloatLinear folded(padded_channels(weights.rows), taps * channels);
  for (size_t output = 0; output < weights.rows; ++output) {
    const float factor = gains.values[output] / std::sqrt(variances.values[output] + norm.epsilon);
    folded.bias[output] = biases.values[output] - means.values[output] * factor;
    for (size_t i = 0; i < weights.columns; ++i) {
      folded.weights.row(output)[i % taps * channels + i / taps] = weights.row(output)[i] * factor;
    }
  }
  return folded;
}

// Along each axis, the taps (a, b, c) become (a, (a + b + c) / 2, (a - b + c) / 2, c).
FloatLinear winograd_point(const FloatLinear& folded, size_t first_output, size_t point) {
  constexpr float kTransform[4][3] = {{1, 0, 0}, {0.5f, 0.5f, 0.5f}, {0.5f, -0.5f, 0.5f}, {0, 0, 1}};
  constexpr size_t kAddedToAllOutputs = 5;  // the point (1, 1)
  const size_t channels = folded.weights.columns / 9;
  FloatLinear product(kChannelGroup, channels);
  for (size_t output = 0; output < kChannelGroup; ++output) {
    const std::span<const float> taps = folded.weights.row(first_output + output);
    const std::span<float> row = product.weights.row(output);
    for (size_t tap = 0; tap < 9; ++tap) {
      const float factor = kTransform[point / 4][tap / 3] * kTransform[point % 4][tap % 3];
      for (size_t i = 0; i < channels; ++i) row[i] += factor * taps[tap * channels + i];
    }
    if (point == kAddedToAllOutputs) product.bias[output] = folded.bias[first_output + output];
  }
  return product;
}

// A model of how a photo's bytes vary together, for the inputs of a square kernel. Neighbours and colours are
// nearly equal. The exact figures hardly matter.
std::vector<double> photo_covariance(size_t kernel) {
  constexpr double kNeighbours = 0.97, kColours = 0.92, kNoise = 1e-3;
  const size_t count = kernel * kernel * 3;
  const auto apart = [](size_t a, size_t b) { return std::max(a, b) - std::min(a, b); };
  std::vector<double> covariance(count * count);
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < count; ++j) {
      double value = i % 3 == j % 3 ? 1 : kColours;
      const size_t distance = apart(i / 3 / kernel, j / 3 / kernel) + apart(i / 3 % kernel, j / 3 % kernel);
      for (size_t step = 0; step < distance; ++step) value *= kNeighbours;
      covariance[i * count + j] = value + (i == j ? kNoise : 0);
    }
  }
  return covariance;
}

}  // namespace

size_t padded_channels(size_t channels) { return detail::round_up(channels, kChannelGroup); }

std::vector<QuantizedLinear> quantize_convolution(const FloatConvolution& convolution, size_t bits) {
  FloatLinear folded = fold_convolution(convolution, padded_channels(convolution.inputs()));
  std::vector<QuantizedLinear> products;
  if (convolution.kernel != 3 || convolution.stride != 1) {
    products.push_back(quantize_after_relu(folded, bits));
    return products;
  }
  for (size_t first = 0; first < folded.weights.rows; first += kChannelGroup) {
    for (size_t point = 0; point < kWinogradPoints; ++point) {
      products.push_back(round_weights(winograd_point(folded, first, point), bits));
    }
  }
  return products;
}

// The stem's filters look for edges, which are faint beside a photo's smooth parts. Plain rounding lets those
// parts through, and would make this one product the backbone's largest source of noise.
QuantizedLinear quantize_resnet_stem(const FloatConvolution& stem, const PhotoPreparation& preparation) {
  FloatLinear folded = fold_convolution(stem, 3);
  Matrix& weights = folded.weights;
  QuantizedLinear result = {weights.rows, weights.columns, std::vector<int8_t>(weights.values.size()),
                            std::vector<float>(weights.rows), folded.bias};
  const ShapedRounding rounding(photo_covariance(stem.kernel), weights.columns);
  for (size_t output = 0; output < weights.rows; ++output) {
    const std::span<float> row = weights.row(output);
    const std::span<int8_t> bytes = std::span(result.weights).subspan(output * row.size(), row.size());
    for (size_t i = 0; i < row.size(); ++i) row[i] /= preparation.deviation.at(i % 3);
    result.scales[output] = rounding.quantize_row(row, bytes);

    double at_mean = 0;
    for (size_t i = 0; i < row.size(); ++i)
      at_mean += static_cast<double>(bytes[i]) * preparation.mean.at(i % 3);
    result.bias[output] -= static_cast<float>(at_mean * result.scales[output]);
  }
  return result;
}

QuantizedLinear quantize_projection(const Affine& projection, size_t bits) {
  const FloatLinear plain(projection);
  FloatLinear padded(plain.weights.rows, padded_channels(plain.weights.columns));
  padded.bias = plain.bias;
  for (size_t row = 0; row < plain.weights.rows; ++row)
    std::ranges::copy(plain.weights.row(row), padded.weights.row(row).begin());
  return quantize_after_relu(padded, bits);
}

}  // namespace enc8::tools
