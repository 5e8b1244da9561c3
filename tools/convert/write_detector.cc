#include <algorithm>
#include <cmath>

#include "convert/quantized_convolution.h"
#include "convert/writer.h"

namespace enc8::tools {
namespace {

// Writes the last first, like everything else.
template <class Items, class Write>
auto write_each(Writer& writer, const Items& items, const Write& write) {
  std::vector<decltype(write(items.front()))> tables(items.size());
  for (size_t i = items.size(); i-- > 0;) tables[i] = write(items[i]);
  return writer.builder().CreateVector(tables);
}

Offset<schema::Convolution> write_convolution(Writer& writer, const FloatConvolution& convolution,
                                              size_t bits) {
  const auto products = write_each(writer, quantize_convolution(convolution, bits),
                                   [&](const QuantizedLinear& product) { return writer.linear(product); });
  return schema::CreateConvolution(writer.builder(), padded_channels(convolution.outputs()),
                                   convolution.kernel, convolution.stride, convolution.dilation, products);
}

Offset<schema::ResidualBlock> write_block(Writer& writer, const FloatResidualBlock& block, size_t bits) {
  const std::vector<FloatConvolution>& convolutions = block.convolutions;
  const auto shortcut = block.shortcut ? write_convolution(writer, *block.shortcut, bits) : 0;
  const auto third = convolutions.size() > 2 ? write_convolution(writer, convolutions[2], bits) : 0;
  const auto second = write_convolution(writer, convolutions[1], bits);
  const auto first = write_convolution(writer, convolutions[0], bits);
  return schema::CreateResidualBlock(writer.builder(), first, second, third, shortcut);
}

Offset<schema::ResNet> write_resnet(Writer& writer, const FloatDetector& detector, size_t bits) {
  const auto projection = writer.linear(quantize_projection(detector.projection, 8));
  const auto blocks = write_each(writer, detector.blocks, [&](const FloatResidualBlock& block) {
    return write_block(writer, block, bits);
  });
  const auto stem = writer.linear(quantize_resnet_stem(detector.stem, detector.preparation));
  std::vector<uint8_t> mean(3);
  std::ranges::transform(detector.preparation.mean, mean.begin(), [](float value) {
    return static_cast<uint8_t>(std::clamp(std::round(value), 0.0f, 255.0f));
  });
  const auto mean_vector = writer.builder().CreateVector(mean);
  return schema::CreateResNet(writer.builder(), stem, padded_channels(detector.stem.outputs()), mean_vector,
                              blocks, projection);
}

}  // namespace

Offset<schema::Detector> write_detector(Writer& writer, const FloatModel& model,
                                        const ConvertOptions& options) {
  const FloatDetector& detector = *model.detector;
  const Config& config = model.config;
  const auto labels = writer.builder().CreateVectorOfStrings(detector.labels);
  const auto box = write_each(writer, detector.box, [&](const Affine& layer) { return writer.dense(layer); });
  const auto classes = writer.dense(detector.classes);

  // The decoder is a fortieth of the work, so it keeps 8 bits and stores its weights once.
  const size_t head_size = config.width / detector.heads;
  const auto final_norm = writer.norm(detector.final_norm);
  const auto layers = write_each(writer, detector.layers, [&](const FloatLayer& layer) {
    return write_layer(writer, layer, {head_size, config.activation}, {.skip_zeros = false});
  });
  const auto queries = writer.floats(detector.queries);

  const bool learned = config.positions == PositionKind::kLearned2d;
  const auto rows = learned ? writer.floats(detector.row_positions) : 0;
  const auto columns = learned ? writer.floats(detector.column_positions) : 0;
  const auto backbone = write_resnet(writer, detector, options.bits);
  return schema::CreateDetector(
      writer.builder(), detector.preparation.shortest_side, detector.preparation.longest_side, backbone,
      columns, rows, queries, detector.heads, head_size, detector.layers.front().feed_forward.up.weight.rows,
      layers, final_norm, classes, box, labels);
}

}  // namespace enc8::tools
