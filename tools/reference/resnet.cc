#include "reference/resnet.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/arithmetic.h"

namespace enc8::tools {
namespace {

// A square of taps, centred on every stride-th cell.
struct Window {
  size_t outputs_along(size_t side) const { return (side - 1) / stride + 1; }

  // Calls visit(tap, channels) for each tap of an output cell that does not fall on the padding.
  template <class Visit>
  void for_each_tap(const FeatureMap& input, size_t row, size_t column, Visit visit) const {
    const size_t padding = dilation * (kernel - 1) / 2;
    for (size_t tap = 0; tap < kernel * kernel; ++tap) {
      // Above or left of the input, these wrap to huge values.
      const size_t y = row * stride + tap / kernel * dilation - padding;
      const size_t x = column * stride + tap % kernel * dilation - padding;
      if (y < input.height && x < input.width) visit(tap, input.cells.row(y * input.width + x));
    }
  }

  size_t kernel, stride, dilation;
};

void apply_batch_norm(Matrix& x, const BatchNorm& norm) {
  const std::vector<float> mean = norm.mean.read().values, bias = norm.bias.read().values;
  const std::vector<float> variance = norm.variance.read().values;
  std::vector<float> gain = norm.weight.read().values;
  for (size_t i = 0; i < gain.size(); ++i) gain[i] /= std::sqrt(variance[i] + norm.epsilon);
  for (size_t cell = 0; cell < x.rows; ++cell) {
    const std::span<float> values = x.row(cell);
    for (size_t i = 0; i < values.size(); ++i) values[i] = (values[i] - mean[i]) * gain[i] + bias[i];
  }
}

// Each row of the output is one product: of what its cells' windows see, and the weights.
FeatureMap convolve(const FeatureMap& input, const FloatConvolution& convolution) {
  const Window window = {convolution.kernel, convolution.stride, convolution.dilation};
  const size_t taps = window.kernel * window.kernel;
  const Matrix weights = transposed(convolution.weight.read());
  FeatureMap output(window.outputs_along(input.height), window.outputs_along(input.width), weights.columns);
  for (size_t row = 0; row < output.height; ++row) {
    Matrix seen(output.width, weights.rows);
    for (size_t column = 0; column < output.width; ++column) {
      const std::span<float> patch = seen.row(column);
      window.for_each_tap(input, row, column, [&](size_t tap, std::span<const float> channels) {
        for (size_t i = 0; i < channels.size(); ++i) patch[i * taps + tap] = channels[i];
      });
    }
    std::ranges::copy(product(seen, weights).values, output.cells.row(row * output.width).data());
  }
  apply_batch_norm(output.cells, convolution.norm);
  return output;
}

FeatureMap rectified(FeatureMap x) {
  x.cells = activated(std::move(x.cells), Activation::kRelu);
  return x;
}

// The input comes from a ReLU, so each maximum may start at zero.
FeatureMap max_pooled(const FeatureMap& input) {
  constexpr Window kWindow = {.kernel = 3, .stride = 2, .dilation = 1};
  FeatureMap output(kWindow.outputs_along(input.height), kWindow.outputs_along(input.width),
                    input.cells.columns);
  for (size_t cell = 0; cell < output.cells.rows; ++cell) {
    const std::span<float> maxima = output.cells.row(cell);
    kWindow.for_each_tap(input, cell / output.width, cell % output.width,
                         [&](size_t, std::span<const float> channels) {
                           for (size_t i = 0; i < channels.size(); ++i)
                             maxima[i] = std::max(maxima[i], channels[i]);
                         });
  }
  return output;
}

FeatureMap run_block(const FeatureMap& input, const FloatResidualBlock& block) {
  FeatureMap x = convolve(input, block.convolutions.front());
  for (size_t i = 1; i < block.convolutions.size(); ++i)
    x = convolve(rectified(std::move(x)), block.convolutions[i]);
  x.cells = block.shortcut ? std::move(x.cells) + convolve(input, *block.shortcut).cells
                           : std::move(x.cells) + input.cells;
  return rectified(std::move(x));
}

}  // namespace

FeatureMap run_resnet(const FeatureMap& photo, const FloatDetector& detector) {
  FeatureMap x = max_pooled(rectified(convolve(photo, detector.stem)));
  for (const FloatResidualBlock& block : detector.blocks) x = run_block(x, block);
  return x;
}

}  // namespace enc8::tools
