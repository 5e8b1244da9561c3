#include "model/meaning.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "base/fail.h"
#include "base/sizes.h"
#include "enc8/encoder.h"

namespace enc8::detail {
namespace {

// These loops have no early exit, so that compilers vectorize them.
bool all_within(std::span<const float> values, float least) {
  int outside = 0;
  for (const float value : values)
    outside |= !(value >= least) | !(value <= std::numeric_limits<float>::max());
  return outside == 0;
}

// See schema::Linear::weights.
bool cannot_saturate(std::span<const int8_t> row) {
  int8_t lowest = 0;
  for (const int8_t weight : row) lowest = std::min(lowest, weight);
  uint16_t highest_sum = 0;  // offset by 128, and wrapping, so that one comparison checks both ends
  for (size_t i = 0; i < row.size() / 2; ++i) {
    highest_sum = std::max(highest_sum, static_cast<uint16_t>(row[2 * i] + row[2 * i + 1] + 128));
  }
  return lowest >= -127 && highest_sum <= 256;
}

// Keeps the first fault. Later checks do nothing, so each may rely on those before it.
class Checker {
 public:
  explicit Checker(size_t file_bytes) : unclaimed_bytes_(file_bytes) {}

  bool ok() const { return status_.ok(); }
  const Status& status() const { return status_; }
  void enter_layer(size_t index) { layer_ = index; }
  void leave_layers() { layer_.reset(); }

  void require(bool condition, const char* name, const char* fault) {
    if (!ok() || condition) return;
    status_ = layer_ ? fail(Code::kBadModel, "invalid model: layer {}: {} {}", *layer_, name, fault)
                     : fail(Code::kBadModel, "invalid model: {} {}", name, fault);
  }

  size_t size(size_t value, size_t limit, const char* name) {
    if (ok() && (value == 0 || value > limit)) {
      status_ = fail(Code::kBadModel, "invalid model: {} is {}, outside 1 to {}", name, value, limit);
    }
    return ok() ? value : 1;
  }

  // Claiming the bytes keeps a file whose tables share one vector from costing more than its size.
  template <class T>
  std::span<const T> vector(const flatbuffers::Vector<T>* field, size_t rows, size_t columns,
                            const char* name) {
    const std::span<const T> values = view(field);
    require(values.size() == saturating_multiply(rows, columns), name,
            "has a vector that does not fit its shape");
    require(values.size_bytes() <= unclaimed_bytes_, name, "shares its bytes with another tensor");
    if (!ok()) return {};
    unclaimed_bytes_ -= values.size_bytes();
    return values;
  }

  void floats(const flatbuffers::Vector<float>* field, size_t rows, size_t columns, const char* name) {
    require(all_within(vector(field, rows, columns, name), std::numeric_limits<float>::lowest()), name,
            "holds NaN or inf");
  }

  void scales(const flatbuffers::Vector<float>* field, size_t count, const char* name) {
    require(all_within(vector(field, count, 1, name), std::numeric_limits<float>::min()), name,
            "has a scale that is not a positive, finite number");
  }

  void mixing(const flatbuffers::Vector<float>* gains, size_t rotation, size_t length, const char* name) {
    floats(gains, length, 1, name);
    require(std::has_single_bit(rotation) && rotation <= 128 && length % rotation == 0, name,
            "has a rotation that is not a power of two, up to 128, dividing its inputs");
  }

  void weights(const schema::Linear& linear, size_t outputs, size_t inputs, const char* name) {
    const std::span<const int8_t> all = vector(linear.weights(), outputs, inputs, name);
    for (size_t i = 0; i < all.size(); i += inputs) {
      require(cannot_saturate(all.subspan(i, inputs)), name,
              "has weights large enough to saturate a product");
    }
    scales(linear.scales(), outputs, name);
    floats(linear.bias(), outputs, 1, name);
  }

  void linear(const schema::Linear& linear, size_t outputs, size_t inputs, const char* name) {
    weights(linear, outputs, inputs, name);
    mixing(linear.gains(), linear.rotation(), inputs, name);
  }

  void dense(const schema::Dense& dense, size_t outputs, size_t inputs, const char* name) {
    floats(dense.weights(), outputs, inputs, name);
    floats(dense.bias(), outputs, 1, name);
  }

  void norm(const schema::Norm& norm, size_t width, const char* name) {
    floats(norm.weight(), width, 1, name);
    floats(norm.bias(), width, 1, name);
  }

  // A table of rows, whose number is not stored. Returns it.
  size_t table(const flatbuffers::Vector<float>* field, size_t width, const char* name) {
    const size_t rows = size(view(field).size() / width, Limits::kMaxTokens, name);
    floats(field, rows, width, name);
    return rows;
  }

 private:
  Status status_;
  std::optional<size_t> layer_;
  size_t unclaimed_bytes_;
};

void check_layer(Checker& check, const schema::Layer& layer, const Config& config) {
  const size_t width = config.width;
  check.linear(*layer.query(), width, width, "query");
  check.linear(*layer.key(), width, width, "key");
  check.linear(*layer.value(), width, width, "value");
  check.floats(layer.value_bias(), width, 1, "value_bias");
  check.linear(*layer.out(), width, width, "out");
  check.linear(*layer.up(), config.hidden, width, "up");
  if (config.activation == Activation::kRelu) {
    check.weights(*layer.down(), width, config.hidden, "down");
    check.require(!layer.down()->gains() && layer.down()->rotation() == 1, "down", "is rotated after a ReLU");
  } else {
    check.linear(*layer.down(), width, config.hidden, "down");
  }
  check.norm(*layer.norm1(), width, "norm1");
  check.norm(*layer.norm2(), width, "norm2");
}

void check_tokens(Checker& check, const schema::TokenInput& input, Config& config) {
  config.input = InputKind::kTokens;
  config.vocabulary = check.size(input.word_scales()->size(), INT32_MAX, "the vocabulary");
  check.vector(input.words(), config.vocabulary, config.width, "the word table");
  check.scales(input.word_scales(), config.vocabulary, "the word table");
  check.mixing(input.gains(), input.rotation(), config.width, "the word table");
  check.norm(*input.norm(), config.width, "the embeddings' norm");
  if (input.types()) config.token_types = check.table(input.types(), config.width, "the type table");

  const size_t positions = check.table(input.positions(), config.width, "the position table");
  const size_t reserved = input.padding_id() < 0 ? 0 : static_cast<size_t>(input.padding_id()) + 1;
  check.require(reserved < positions, "the padding id", "leaves no positions");
  config.max_tokens = positions - reserved;
  config.padding_id = std::max(input.tokenizer_padding_id(), -1);
}

void check_patches(Checker& check, const schema::PatchInput& input, Config& config) {
  constexpr size_t kMaxSide = 8192;
  config.input = InputKind::kPixels;
  config.channels = check.size(input.channels(), 64, "the number of channels");
  config.image_height = check.size(input.image_height(), kMaxSide, "the image's height");
  config.image_width = check.size(input.image_width(), kMaxSide, "the image's width");
  const size_t side = check.size(
      input.patch_size(), std::min({config.image_height, config.image_width, size_t{256}}), "the patch size");
  config.patch_size = side;
  check.dense(*input.projection(), config.width, config.channels * side * side, "the patch projection");
  check.floats(input.class_token(), config.width, 1, "the class token");
  config.max_tokens = check.table(input.positions(), config.width, "the position table");
  check.require(config.max_tokens == (config.image_height / side) * (config.image_width / side) + 1,
                "the position table", "does not match the number of patches");
}

void check_mel(Checker& check, const schema::MelInput& input, Config& config) {
  config.input = InputKind::kMel;
  config.mel_bins = check.size(input.bins(), 1024, "the number of mel bins");
  check.linear(*input.conv1(), config.width, 3 * config.mel_bins, "conv1");
  check.linear(*input.conv2(), config.width, 3 * config.width, "conv2");
  config.max_tokens = check.table(input.positions(), config.width, "the position table");
  config.mel_frames = 2 * config.max_tokens;
}

void check_input(Checker& check, const schema::Model& model, Config& config) {
  if (const auto* tokens = model.input_as_TokenInput()) return check_tokens(check, *tokens, config);
  if (const auto* patches = model.input_as_PatchInput()) return check_patches(check, *patches, config);
  if (const auto* mel = model.input_as_MelInput()) return check_mel(check, *mel, config);
  check.require(model.input_type() == schema::Input::NONE, "the input stage",
                "is missing or of an unknown kind");
}

void check_head(Checker& check, const schema::Model& model, Config& config) {
  if (const auto* pooling = model.head_as_Pooling()) {
    config.head = HeadKind::kPooling;
    check.require(pooling->mode() <= schema::PoolingMode::MAX, "the pooling mode", "is unknown");
  } else if (const auto* classifier = model.head_as_Classifier()) {
    config.head = HeadKind::kClassifier;
    config.labels = check.size(classifier->labels()->size(), size_t{1} << 20, "the number of labels");
    if (classifier->pooler()) check.dense(*classifier->pooler(), config.width, config.width, "the pooler");
    check.dense(*classifier->output(), config.labels, config.width, "the classifier");
    check.require(classifier->pooler_activation() <= schema::PoolerActivation::MAX &&
                      classifier->scoring() <= schema::Scoring::MAX,
                  "the classifier", "has an unknown activation");
    config.scoring = static_cast<Scoring>(classifier->scoring());
  } else {
    check.require(model.head_type() == schema::Head::NONE, "the head", "is missing or of an unknown kind");
  }
}

}  // namespace

Result<Config> verify_meaning(const schema::Model& model, size_t file_bytes) {
  Checker check(file_bytes);
  Config config;
  config.width = check.size(model.width(), Config::kMaxWidth, "the width");
  config.heads = check.size(model.heads(), config.width, "the number of heads");
  check.require(config.width % config.heads == 0, "the number of heads", "does not divide the width");
  config.hidden = check.size(model.hidden(), Config::kMaxHidden, "the hidden size");
  config.layers = check.size(model.layers()->size(), Config::kMaxLayers, "the number of layers");
  check.require(model.activation() <= schema::Activation::MAX, "the activation", "is unknown");
  config.activation = static_cast<Activation>(model.activation());
  config.head_size = config.width / config.heads;
  config.positions = static_cast<PositionKind>(model.positions());
  config.layout = static_cast<Layout>(model.layout());
  config.pre_norm = model.pre_norm();
  config.epsilon = model.epsilon();
  check.require(std::isnormal(config.epsilon) && config.epsilon > 0, "epsilon",
                "is not a positive, finite number");

  for (flatbuffers::uoffset_t i = 0; i < config.layers && check.ok(); ++i) {
    check.enter_layer(i);
    check_layer(check, *model.layers()->Get(i), config);
  }
  check.leave_layers();
  config.final_norm = model.final_norm() != nullptr;
  if (config.final_norm) check.norm(*model.final_norm(), config.width, "the final norm");
  check_input(check, model, config);
  check_head(check, model, config);
  check.require(!model.tokenizer() || config.input == InputKind::kTokens, "the tokenizer",
                "has no word table");

  if (!check.ok()) return check.status();
  return config;
}

}  // namespace enc8::detail
