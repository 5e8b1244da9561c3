#include "convert/convert.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/sizes.h"
#include "convert/quantize.h"
#include "convert/transforms.h"
#include "convert/word_piece.h"
#include "io/error.h"
#include "model/file.h"

namespace enc8::tools {
namespace {

using flatbuffers::Offset;

constexpr size_t kWeightAlignment = 16;

// More than the file will take. The buffer then never moves, and what stays unused is never touched.
size_t capacity_for(const FloatModel& source) {
  const Config& config = source.config;
  const auto count = [](const Weights& weights) { return uint64_t{weights.rows} * (weights.columns + 8); };
  const uint64_t layer = (config.width + uint64_t{32}) * (4 * config.width + 2 * config.hidden + 64);
  uint64_t bytes = config.layers * layer, floats = uint64_t{config.width} * config.width;
  if (const auto* stem = std::get_if<TokenStem>(&source.stem)) {
    bytes += count(stem->words);
    floats += count(stem->positions) + count(stem->types);
  }
  if (const auto* stem = std::get_if<PatchStem>(&source.stem))
    floats += count(stem->positions) + count(stem->projection.weight);
  if (const auto* stem = std::get_if<MelStem>(&source.stem)) {
    bytes += count(stem->conv1.weight) + count(stem->conv2.weight);
    floats += count(stem->positions);
  }
  if (const auto* head = std::get_if<ClassifierHead>(&source.head)) floats += count(head->output.weight);
  const uint64_t total = bytes + 4 * floats + (uint64_t{32} << 20);
  if (total >= FLATBUFFERS_MAX_BUFFER_SIZE) throw Error("the model would pass the format's limit of 2 GiB");
  return total;
}

// The order of evaluation decides the order in the file, so each table is made in a statement of its own.
class Writer {
 public:
  explicit Writer(const FloatModel& source)
      : source_(source), config_(source.config), builder_(ModelFile::start(capacity_for(source))) {}

  ModelFile write() {
    std::vector<Offset<schema::Layer>> layers;
    layers.reserve(config_.layers);
    for (const FloatLayer& each : source_.layers) layers.push_back(layer(each));
    const auto final_norm = config_.final_norm ? norm(source_.final_norm) : 0;
    const auto [input_kind, input] = input_stage();
    const auto [head_kind, head_table] = head();
    const auto tokenizer = source_.tokenizer ? word_piece(*source_.tokenizer) : 0;
    const std::string& preparation = source_.image_preparation;
    return {builder_, schema::CreateModelDirect(builder_, kFormatVersion, source_.family.c_str(),
                                                config_.width, config_.heads, config_.hidden,
                                                static_cast<schema::Activation>(config_.activation),
                                                config_.pre_norm, config_.epsilon, &layers, final_norm,
                                                input_kind, input, head_kind, head_table, tokenizer,
                                                preparation.empty() ? nullptr : preparation.c_str(),
                                                static_cast<schema::Positions>(config_.positions),
                                                static_cast<schema::Layout>(config_.layout))};
  }

 private:
  Offset<flatbuffers::Vector<float>> floats(const Weights& weights) {
    return builder_.CreateVector(weights.read().values);
  }

  Offset<schema::WordPiece> word_piece(const WordPiece& tokenizer) {
    const schema::WordPieceT table = word_piece_table(tokenizer);
    return schema::CreateWordPiece(builder_, &table);
  }

  Offset<schema::Norm> norm(const Affine& source) {
    const Matrix weight = source.weight.read(), bias = source.bias.read();
    return schema::CreateNormDirect(builder_, &weight.values, &bias.values);
  }

  Offset<schema::Dense> dense(const Affine& source) {
    const Matrix weight = source.weight.read(), bias = source.bias.read();
    return schema::CreateDenseDirect(builder_, &weight.values, &bias.values);
  }

  Offset<schema::Linear> quantized(const FloatLinear& linear, const std::vector<float>* gains,
                                   size_t rotation) {
    const Matrix& weights = linear.weights;
    std::vector<int8_t> bytes(weights.values.size());
    std::vector<float> scales(weights.rows);
    for (size_t row = 0; row < weights.rows; ++row) {
      scales[row] = quantize_row_in_pairs(weights.row(row), std::span(bytes).subspan(row * weights.columns));
    }
    return schema::CreateLinearDirect(builder_, &bytes, &scales, &linear.bias, gains, rotation);
  }

  // The transform is its own inverse, apart from a factor of `rotation`.
  Offset<schema::Linear> mixed(FloatLinear linear, Feed feed) {
    Matrix& weights = linear.weights;
    const size_t rotation = rotation_for(weights.columns);
    std::vector<float> gains = equalize(weights, feed), factors(gains.size());
    for (size_t i = 0; i < gains.size(); ++i) {
      gains[i] *= scrambling_sign(i);
      factors[i] = scrambling_sign(i) / static_cast<float>(rotation);
    }
    for (size_t row = 0; row < weights.rows; ++row) {
      std::ranges::transform(weights.row(row), factors, weights.row(row).begin(), std::multiplies());
      rotate(weights.row(row), rotation);
    }
    return quantized(linear, &gains, rotation);
  }

  // ReLU commutes with positive gains, so `up` can apply them. A rotation would destroy its zeros.
  std::pair<Offset<schema::Linear>, Offset<schema::Linear>> feed_forward(FloatLinear up, FloatLinear down) {
    if (config_.activation != Activation::kRelu)
      return {mixed(std::move(up), Feed::kResidualStream), mixed(std::move(down), Feed::kOther)};
    const std::vector<float> gains = equalize(down.weights, Feed::kOther);
    for (size_t i = 0; i < gains.size(); ++i) up.scale_output(i, gains[i]);
    return {mixed(std::move(up), Feed::kResidualStream), quantized(down, nullptr, 1)};
  }

  Offset<schema::Layer> layer(const FloatLayer& source) {
    const size_t head_size = config_.width / config_.heads;
    FloatLinear query(source.attention.query), key(source.attention.key);
    fold_scores(query, key, head_size);
    const auto query_table = mixed(std::move(query), Feed::kResidualStream);
    const auto key_table = mixed(std::move(key), Feed::kResidualStream);

    FloatLinear value(source.attention.value), out(source.attention.out);
    fold_values(value, out, head_size);
    const std::vector<float> value_bias = std::exchange(value.bias, std::vector<float>(config_.width));
    const auto value_table = mixed(std::move(value), Feed::kResidualStream);
    const auto out_table = mixed(std::move(out), Feed::kOther);

    const auto [up, down] =
        feed_forward(FloatLinear(source.feed_forward.up), FloatLinear(source.feed_forward.down));
    const auto norm1 = norm(source.attention.norm);
    const auto norm2 = norm(source.feed_forward.norm);
    return schema::CreateLayerDirect(builder_, query_table, key_table, value_table, &value_bias, out_table,
                                     up, down, norm1, norm2);
  }

  Offset<void> token_input(const TokenStem& input) {
    constexpr size_t kRowsAtOnce = 1024;
    const size_t width = config_.width, rotation = rotation_for(width);
    std::vector<float> gains(width), scales(config_.vocabulary);
    for (size_t i = 0; i < width; ++i) gains[i] = scrambling_sign(i) / static_cast<float>(rotation);

    int8_t* bytes = nullptr;
    builder_.ForceVectorAlignment(config_.vocabulary * width, 1, kWeightAlignment);
    const auto words = builder_.CreateUninitializedVector(config_.vocabulary * width, &bytes);
    for (size_t first = 0; first < config_.vocabulary; first += kRowsAtOnce) {
      Matrix some = input.words.slice(first, std::min(kRowsAtOnce, config_.vocabulary - first)).read();
      for (size_t row = 0; row < some.rows; ++row, bytes += width) {
        for (size_t i = 0; i < width; ++i) some.row(row)[i] *= std::copysign(1.0f, gains[i]);
        rotate(some.row(row), rotation);
        scales[first + row] = quantize_row(some.row(row), {bytes, width});
      }
    }
    const auto scale_vector = builder_.CreateVector(scales);
    const auto gain_vector = builder_.CreateVector(gains);
    const auto positions = floats(input.positions);
    const auto types = config_.token_types != 0 ? floats(input.types) : 0;
    const auto norm_table = norm(input.norm);
    return schema::CreateTokenInput(builder_, words, scale_vector, gain_vector, rotation, positions, types,
                                    norm_table, input.position_padding_id, config_.padding_id)
        .Union();
  }

  Offset<void> patch_input(const PatchStem& input) {
    const auto projection = dense(input.projection);
    const auto class_token = floats(input.class_token);
    const auto positions = floats(input.positions);
    return schema::CreatePatchInput(builder_, config_.channels, config_.image_height, config_.image_width,
                                    config_.patch_size, projection, class_token, positions)
        .Union();
  }

  // With the taps outermost, a convolution's input is three frames laid end to end.
  Offset<schema::Linear> convolution(const Affine& source) {
    FloatLinear linear(source);
    const Matrix by_channel = linear.weights;
    const size_t channels = by_channel.columns / 3;
    for (size_t row = 0; row < by_channel.rows; ++row) {
      for (size_t i = 0; i < by_channel.columns; ++i)
        linear.weights.row(row)[i % 3 * channels + i / 3] = by_channel.row(row)[i];
    }
    return mixed(std::move(linear), Feed::kOther);
  }

  Offset<void> mel_input(const MelStem& input) {
    const auto conv1 = convolution(input.conv1);
    const auto conv2 = convolution(input.conv2);
    const auto positions = floats(input.positions);
    return schema::CreateMelInput(builder_, config_.mel_bins, conv1, conv2, positions).Union();
  }

  std::pair<schema::Input, Offset<void>> input_stage() {
    switch (config_.input) {
      case InputKind::kTokens:
        return {schema::Input::TokenInput, token_input(std::get<TokenStem>(source_.stem))};
      case InputKind::kPixels:
        return {schema::Input::PatchInput, patch_input(std::get<PatchStem>(source_.stem))};
      case InputKind::kMel: return {schema::Input::MelInput, mel_input(std::get<MelStem>(source_.stem))};
      default: return {schema::Input::NONE, 0};
    }
  }

  std::pair<schema::Head, Offset<void>> head() {
    if (config_.head == HeadKind::kNone) return {schema::Head::NONE, 0};
    if (const auto* pooling = std::get_if<PoolingHead>(&source_.head)) {
      return {
          schema::Head::Pooling,
          schema::CreatePooling(builder_, static_cast<schema::PoolingMode>(pooling->mode), pooling->normalize)
              .Union()};
    }
    const auto& source = std::get<ClassifierHead>(source_.head);
    const auto pooler = source.pooler ? dense(*source.pooler) : 0;
    const auto output = dense(source.output);
    const auto labels = builder_.CreateVectorOfStrings(source.labels);
    return {schema::Head::Classifier,
            schema::CreateClassifier(builder_, pooler,
                                     static_cast<schema::PoolerActivation>(source.pooler_activation), output,
                                     labels, static_cast<schema::Scoring>(config_.scoring))
                .Union()};
  }

  const FloatModel& source_;
  const Config& config_;
  flatbuffers::FlatBufferBuilder builder_;
};

}  // namespace

flatbuffers::FlatBufferBuilder ModelFile::start(size_t capacity) {
  flatbuffers::FlatBufferBuilder builder(detail::round_up(capacity, kWeightAlignment));
  builder.PushElement<uint64_t>(0);  // a builder fills its buffer from the end
  return builder;
}

ModelFile::ModelFile(flatbuffers::FlatBufferBuilder& builder, Offset<schema::Model> root) {
  schema::FinishModelBuffer(builder, root);
  buffer_ = builder.Release();
  const size_t covered = buffer_.size() - detail::kChecksumBytes;
  const uint64_t checksum = detail::checksum(bytes().first(covered));
  std::memcpy(buffer_.data() + covered, &checksum, sizeof checksum);
}

ModelFile convert(const FloatModel& source) {
  ModelFile file = Writer(source).write();
  if (const Result<Model> model = Model::open(file.bytes()); !model) {
    throw Error("this checkpoint cannot be converted: ", model.status().message());
  }
  return file;
}

}  // namespace enc8::tools
