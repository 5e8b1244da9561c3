#include <cmath>

#include "import/reading.h"
#include "picture/preparation.h"
#include "vocabulary/vocabulary.h"

namespace enc8::tools {
namespace {

constexpr size_t kAny = Tensors::kAny;

void read_tokens(Reading& reading) {
  Config& config = reading.model.config;
  auto& input = reading.model.stem.emplace<TokenStem>();
  Tensors& tensors = reading.tensors;
  const std::string prefix = reading.location.module + "embeddings.";

  input.words = tensors.take(prefix + "word_embeddings.weight", {kAny, config.width});
  input.positions = tensors.take(prefix + "position_embeddings.weight", {kAny, config.width});
  input.norm = tensors.take_affine(prefix + "LayerNorm", {config.width});
  config.vocabulary = reading.confirm("vocabulary", input.words.rows, "vocab_size");
  config.max_tokens = reading.confirm("positions", input.positions.rows, "max_position_embeddings");
  if (reading.family().token_types) {
    input.types = tensors.take(prefix + "token_type_embeddings.weight", {kAny, config.width});
    config.token_types = reading.confirm("token types", input.types.rows, "type_vocab_size");
  }
  if (reading.family().positions_follow_padding_id) {
    const std::optional<size_t> given = reading.config.get<size_t>("pad_token_id");
    const size_t padding_id = given.value_or(1);
    if (padding_id + 1 >= config.max_tokens)
      throw Error("the padding id, ", padding_id, ", leaves no positions");
    input.position_padding_id = static_cast<int>(padding_id);
    config.max_tokens -= padding_id + 1;
    reading.report("padding id", padding_id,
                   given ? reading.config.origin("pad_token_id") : "the architecture's default");
  }

  Vocabulary vocabulary = read_vocabulary(reading.folder, config.vocabulary, config.max_tokens);
  reading.report("tokenizer", vocabulary.table ? "yes" : "no", vocabulary.description);
  reading.model.tokenizer = std::move(vocabulary.table);
  reading.model.files.insert(reading.model.files.end(), vocabulary.files.begin(), vocabulary.files.end());
}

// Without the key, the image is the square that the position table implies.
std::vector<size_t> image_size(const Reading& reading) {
  const Config& config = reading.model.config;
  const ConfigFile& file = reading.config;
  if (file.has("image_size") && file.json().at("image_size").is_array())
    return *file.get<std::vector<size_t>>("image_size");
  const size_t square = std::lround(std::sqrt(config.max_tokens - 1)) * config.patch_size;
  const size_t side = file.get<size_t>("image_size").value_or(square);
  return {side, side};
}

void read_image_preparation(Reading& reading) {
  const Config& config = reading.model.config;
  const ConfigFile file = reading.read_beside("preprocessor_config.json");
  // The model still takes pixels as an array, so this is no reason to refuse it.
  try {
    if (file.json().empty()) throw Error("there is no preprocessor_config.json");
    const ImagePreparation preparation = ImagePreparation::parse(file.json());
    if (config.channels != 3 || preparation.height() != config.image_height ||
        preparation.width() != config.image_width) {
      throw Error("preprocessor_config.json makes images of another shape than the model takes");
    }
    reading.model.image_preparation = file.json().dump();
    reading.report("image files", "yes", "preprocessor_config.json");
  } catch (const Error& error) {
    reading.report("image files", "no", error.what());
  }
}

void read_patches(Reading& reading) {
  Config& config = reading.model.config;
  auto& input = reading.model.stem.emplace<PatchStem>();
  Tensors& tensors = reading.tensors;
  const std::string prefix = reading.location.module + "embeddings.",
                    projection = prefix + "patch_embeddings.projection";

  const std::vector<size_t>& shape = tensors.shape(projection + ".weight");
  const size_t side = shape.empty() ? kAny : shape.back();
  input.projection = tensors.take_affine(projection, {config.width, kAny, side, side});
  input.class_token = tensors.take(prefix + "cls_token", {1, 1, config.width});
  input.positions = tensors.take(prefix + "position_embeddings", {1, kAny, config.width}, 1);
  config.channels = reading.confirm("channels", shape[1], "num_channels");
  config.patch_size = side;
  config.max_tokens = input.positions.rows;

  const std::vector<size_t> size = image_size(reading);
  if (size.size() != 2 || size[0] > INT32_MAX || size[1] > INT32_MAX ||
      uint64_t{size[0] / side} * (size[1] / side) + 1 != config.max_tokens) {
    throw Error("image_size in config.json does not fit the model's ", config.max_tokens - 1, " patches of ",
                side, " pixels");
  }
  config.image_height = size[0];
  config.image_width = size[1];
  reading.report("image", std::to_string(size[0]) + "x" + std::to_string(size[1]),
                 reading.config.has("image_size") ? reading.config.origin("image_size") : "the weights");
  read_image_preparation(reading);
}

void read_convolutions(Reading& reading) {
  Config& config = reading.model.config;
  auto& input = reading.model.stem.emplace<MelStem>();
  const std::string& prefix = reading.location.module;
  input.conv1 = reading.tensors.take_affine(prefix + "conv1", {config.width, kAny, 3});
  input.conv2 = reading.tensors.take_affine(prefix + "conv2", {config.width, config.width, 3});
  input.positions = reading.tensors.take(prefix + "embed_positions.weight", {kAny, config.width});
  config.mel_bins = reading.confirm("mel bins", input.conv1.weight.columns / 3, "num_mel_bins");
  config.max_tokens = reading.confirm("positions", input.positions.rows, "max_source_positions");
  config.mel_frames = 2 * config.max_tokens;
}

}  // namespace

void read_input_stage(Reading& reading) {
  reading.model.config.input = reading.family().input;
  switch (reading.family().input) {
    case InputKind::kFeatures: return;
    case InputKind::kTokens: return read_tokens(reading);
    case InputKind::kPixels: return read_patches(reading);
    case InputKind::kMel: return read_convolutions(reading);
  }
}

}  // namespace enc8::tools
