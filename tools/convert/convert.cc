#include "convert/convert.h"

#include <vector>

#include "convert/stored_tokenizer.h"
#include "convert/synthetic_inputs.h"
#include "convert/writer.h"
#include "io/error.h"

namespace enc8::tools {
namespace {

// More than nearly any file will take. The buffer then need not move, and what stays unused is never touched.
size_t capacity_for(const FloatModel& source, const ConvertOptions& options) {
  const Config& config = source.config;
  const auto count = [](const Weights& weights) { return uint64_t{weights.rows} * (weights.columns + 8); };
  const size_t ffn_matrices = config.gated || config.activation == Activation::kRelu ? 3 : 2;
  const uint64_t layer = (config.width + uint64_t{32}) *
                         (4 * config.heads * config.head_size + ffn_matrices * config.hidden + 64);
  uint64_t bytes = config.layers * layer, floats = uint64_t{config.width} * config.width;
  if (options.bits == 7) bytes += bytes / 12;  // for the corrections
  if (const auto* stem = std::get_if<TokenStem>(&source.stem)) {
    bytes += count(stem->words);
    floats += count(stem->positions) + count(stem->types);
  }
  if (const auto* stem = std::get_if<PatchStem>(&source.stem))
    floats += count(stem->positions) + count(stem->projection.weight);
  if (const auto* stem = std::get_if<FeatureStem>(&source.stem)) floats += count(stem->positions);
  if (const auto* stem = std::get_if<MelStem>(&source.stem)) {
    bytes += count(stem->conv1.weight) + count(stem->conv2.weight);
    floats += count(stem->positions);
  }
  for (const HeadStep& step : source.head.steps) {
    if (step.linear) floats += count(step.linear->weight) * (step.shortcut ? 2 : 1);
  }
  if (source.detector) {
    for (const FloatResidualBlock& block : source.detector->blocks) {
      for (const FloatConvolution& each : block.convolutions)
        bytes += 2 * count(each.weight);  // Winograd's 16 for 9
    }
  }
  const uint64_t total = bytes + 4 * floats + (uint64_t{32} << 20);
  if (total >= FLATBUFFERS_MAX_BUFFER_SIZE) throw Error("the model would pass the format's limit of 2 GiB");
  return total;
}

Offset<schema::Tokenizer> write_tokenizer(Writer& writer, const TokenizerTable& tokenizer) {
  const schema::TokenizerT table = stored_tokenizer(tokenizer);
  return schema::CreateTokenizer(writer.builder(), &table);
}

ModelFile write_model(const FloatModel& source, const ConvertOptions& options) {
  const Config& config = source.config;
  Writer writer(capacity_for(source, options));
  const auto tokenizer = source.tokenizer ? write_tokenizer(writer, *source.tokenizer) : 0;
  const schema::Tokenizer* stored =
      source.tokenizer ? GetTemporaryPointer(writer.builder(), tokenizer) : nullptr;
  std::vector<LayerSamples> samples = sample_layers(source, synthetic_inputs(source, stored));
  const auto detector = source.detector ? write_detector(writer, source, options) : 0;
  const auto [head_kind, head] = write_head(writer, source);
  const auto final_norm = config.final_norm ? writer.norm(source.final_norm) : 0;
  const Sharing sharing = config.input == InputKind::kFeatures ? Sharing::kQueries : Sharing::kAll;
  // Other models lose 0.3 to 0.5 dB to partial Hadamard transforms, and wider ones also save less time.
  const bool mild_outliers = !config.pre_norm && config.width <= 512;
  const LayerForm form = {config.head_size, config.activation, sharing, config.pre_norm, mild_outliers};
  std::vector<Offset<schema::Layer>> layers(source.layers.size());
  for (size_t i = layers.size(); i-- > 0;) {
    layers[i] = write_layer(writer, source.layers[i], form, options, samples.back());
    samples.pop_back();  // they take about as much memory as the layer now does in the file
  }
  const auto bias = config.relative_bias ? write_relative_bias(writer, source.relative_bias) : 0;
  const auto [stem_kind, stem] = write_stem(writer, source);

  flatbuffers::FlatBufferBuilder& builder = writer.builder();
  const auto family = builder.CreateString(source.family);
  const auto layer_list = builder.CreateVector(layers);
  const auto preparation =
      source.image_preparation.empty() ? 0 : builder.CreateString(source.image_preparation);
  return {builder,
          schema::CreateModel(builder, kFormatVersion, family, config.width, config.heads, config.hidden,
                              static_cast<schema::Activation>(config.activation), config.pre_norm,
                              config.epsilon, layer_list, final_norm, stem_kind, stem, head_kind, head,
                              tokenizer, preparation, static_cast<schema::Positions>(config.positions),
                              static_cast<schema::Layout>(config.layout), config.head_size, detector,
                              config.gated, config.rms_norm, bias)};
}

}  // namespace

ModelFile convert(const FloatModel& source, const ConvertOptions& options) {
  if (options.bits != 7 && options.bits != 8) throw Error("weights have 8 bits or 7, not ", options.bits);
  ModelFile file = write_model(source, options);
  if (const Result<Model> model = Model::open(file.bytes()); !model) {
    throw Error("this checkpoint cannot be converted: ", model.status().message());
  }
  return file;
}

}  // namespace enc8::tools
