#include <algorithm>
#include <cmath>
#include <numbers>

#include "convert/patch_projection.h"
#include "convert/quantize.h"
#include "convert/writer.h"
#include "io/json.h"
#include "picture/preparation.h"
#include "stems/patch_row.h"

namespace enc8::tools {
namespace {

using StemFields = std::pair<schema::Input, Offset<void>>;

// That of "Attention Is All You Need". Rounding to float hides any last bit in which two libraries' pow
// differ.
Writer::VectorOffset<float> write_sinusoid(Writer& writer, size_t width) {
  std::vector<float> frequencies(width);
  for (size_t i = 0; i < width; ++i) {
    const double exponent = -static_cast<double>(i - i % 2) / static_cast<double>(width);
    frequencies[i] = static_cast<float>(std::pow(10000.0, exponent) / (2 * std::numbers::pi));
  }
  return writer.floats(frequencies);
}

StemFields write(Writer&, const std::monostate&, const FloatModel&) { return {schema::Input::NONE, 0}; }

StemFields write(Writer& writer, const TokenStem& stem, const FloatModel& model) {
  const Config& config = model.config;
  constexpr size_t kRowsAtOnce = 1024;
  const size_t width = config.width, block = hadamard_block_for(width);
  std::vector<float> gains(width), scales(config.vocabulary);
  std::vector<float> factors =
      stem.norm.present() ? factors_before_norm(stem.norm.weight.read().values) : std::vector(width, 1.0f);
  for (size_t i = 0; i < width; ++i) {
    factors[i] *= scrambling_sign(i);
    gains[i] = 1 / (factors[i] * static_cast<float>(block));
  }

  const auto norm = stem.norm.present() ? writer.norm(stem.norm) : 0;
  const auto positions = stem.positions.rows != 0 ? writer.floats(stem.positions) : 0;
  const auto sinusoid = stem.sinusoid ? write_sinusoid(writer, width) : 0;
  const auto types = config.token_types != 0 ? writer.floats(stem.types) : 0;
  const auto gain_vector = writer.floats(gains);
  const auto [words, bytes] = writer.reserve<int8_t>(config.vocabulary * width);
  for (size_t first = 0; first < config.vocabulary; first += kRowsAtOnce) {
    Matrix some = stem.words.slice(first, std::min(kRowsAtOnce, config.vocabulary - first)).read();
    scale_columns(some, factors);
    for (size_t row = 0; row < some.rows; ++row) {
      hadamard(some.row(row), {block});
      scales[first + row] = quantize_row(some.row(row), bytes.subspan((first + row) * width, width));
    }
  }
  const auto scale_vector = writer.floats(scales);
  return {
      schema::Input::TokenInput,
      schema::CreateTokenInput(writer.builder(), words, scale_vector, gain_vector, block, positions, types,
                               norm, stem.position_padding_id, config.padding_id, config.max_tokens, sinusoid)
          .Union()};
}

Offset<schema::ImagePreparation> write_preparation(Writer& writer, const std::string& settings) {
  if (settings.empty()) return 0;
  const Preparation steps = parse_preparation(parse_json(settings, "the image preparation"));
  const auto mean = writer.floats(steps.mean);
  const auto deviation = writer.floats(steps.deviation);
  return schema::CreateImagePreparation(writer.builder(), steps.resized.height, steps.resized.width,
                                        steps.shortest_side, static_cast<schema::Filter>(steps.filter),
                                        steps.crop, steps.rescale, mean, deviation, steps.crop_at_even);
}

StemFields write(Writer& writer, const PatchStem& stem, const FloatModel& model) {
  const Config& config = model.config;
  const auto preparation = write_preparation(writer, model.image_preparation);
  const auto norm = stem.norm ? writer.norm(*stem.norm) : 0;
  const auto positions = writer.floats(stem.positions);
  const auto prefix_tokens = writer.floats(stem.prefix_tokens);
  Offset<schema::Dense> projection;
  Offset<schema::Linear> quantized;
  Writer::VectorOffset<float> mean_weights;
  if (detail::patch_row::fits(stem.projection.weight.columns)) {
    const PatchProjection parts = quantize_patch_projection(stem.projection, config.channels);
    mean_weights = writer.floats(parts.mean_weights.values);
    quantized = writer.linear(parts.linear);
  } else {
    projection = writer.dense(stem.projection);
  }
  return {schema::Input::PatchInput,
          schema::CreatePatchInput(writer.builder(), config.channels, config.image_height, config.image_width,
                                   config.patch_size, projection, prefix_tokens, positions, preparation,
                                   quantized, mean_weights, norm)
              .Union()};
}

StemFields write(Writer& writer, const FeatureStem& stem, const FloatModel& model) {
  const auto sinusoid = stem.sinusoid ? write_sinusoid(writer, model.config.width) : 0;
  const auto positions = stem.positions.rows != 0 ? writer.floats(stem.positions) : 0;
  const auto class_token = stem.class_token.rows != 0 ? writer.floats(stem.class_token) : 0;
  const auto projection = stem.projection ? writer.dense(*stem.projection) : 0;
  return {schema::Input::FeatureInput,
          schema::CreateFeatureInput(writer.builder(), projection, class_token, positions, sinusoid,
                                     model.config.max_tokens, stem.positions_skip_class_token)
              .Union()};
}

// With the taps outermost, a convolution's input is three frames laid end to end.
QuantizedLinear quantize_convolution(const Affine& source) {
  FloatLinear linear(source);
  const Matrix by_channel = linear.weights;
  const size_t channels = by_channel.columns / 3;
  for (size_t row = 0; row < by_channel.rows; ++row) {
    for (size_t i = 0; i < by_channel.columns; ++i) {
      linear.weights.row(row)[i % 3 * channels + i / 3] = by_channel.row(row)[i];
    }
  }
  return quantize_linear(std::move(linear), Feed::kOther);
}

StemFields write(Writer& writer, const MelStem& stem, const FloatModel& model) {
  const auto positions = writer.floats(stem.positions);
  const auto conv2 = writer.linear(quantize_convolution(stem.conv2));
  const auto conv1 = writer.linear(quantize_convolution(stem.conv1));
  return {schema::Input::MelInput,
          schema::CreateMelInput(writer.builder(), model.config.mel_bins, conv1, conv2, positions).Union()};
}

}  // namespace

StemFields write_stem(Writer& writer, const FloatModel& model) {
  return std::visit([&](const auto& stem) { return write(writer, stem, model); }, model.stem);
}

}  // namespace enc8::tools
