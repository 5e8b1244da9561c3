// The Vision Transformer, under the names of transformers 4 and 5.

#include <array>
#include <cmath>

#include "import/families/bert.h"
#include "import/heads.h"
#include "import/image_processor.h"
#include "import/leftovers.h"
#include "import/unread_keys.h"

namespace enc8::tools {
namespace {

constexpr LayerNames kLayer = {.query = "attention.attention.query|attention.q_proj",
                               .key = "attention.attention.key|attention.k_proj",
                               .value = "attention.attention.value|attention.v_proj",
                               .out = "attention.output.dense|attention.o_proj",
                               .attention_norm = "layernorm_before",
                               .up = "intermediate.dense|mlp.fc1",
                               .down = "output.dense|mlp.fc2",
                               .feed_forward_norm = "layernorm_after"};

// A height and a width, or one number for both.
std::array<size_t, 2> read_extent(const JsonValue& size, size_t if_absent) {
  if (!size) return {if_absent, if_absent};
  if (!size.is_list()) return {size.count(), size.count()};
  const std::vector<JsonValue> sides = size.elements();
  if (sides.size() != 2) size.refuse("which is not a height and a width");
  return {sides[0].count(), sides[1].count()};
}

// Without the key, the image is the square that the table of positions implies.
void read_image_size(Reading& reading) {
  Config& config = reading.model.config;
  const size_t side = config.patch_size, patches = config.max_tokens - 1;
  const JsonValue size = reading.config["image_size"];
  const auto [height, width] = read_extent(size, std::lround(std::sqrt(patches)) * side);
  if (uint64_t{height / side} * (width / side) != patches)
    throw Error("image_size in config.json does not fit the model's ", patches, " patches of ", side,
                " pixels");
  config.image_height = height;
  config.image_width = width;
  reading.report("image", std::to_string(height) + "x" + std::to_string(width),
                 size ? size.name() : "the weights");
}

void read_patches(Reading& reading) {
  Config& config = reading.model.config;
  Tensors& tensors = reading.tensors;
  const std::string prefix = reading.location.module + "embeddings.";
  const std::string projection = prefix + "patch_embeddings.projection";
  const std::vector<size_t>& shape = tensors.shape(projection + ".weight");
  const size_t side = shape.empty() ? Tensors::kAny : shape.back();

  config.input = InputKind::kPixels;
  auto& stem = reading.model.stem.emplace<PatchStem>();
  stem.projection = tensors.take_affine(projection, {config.width, Tensors::kAny, side, side});
  stem.class_token = tensors.take(prefix + "cls_token", {1, 1, config.width});
  stem.positions = tensors.take(prefix + "position_embeddings", {1, Tensors::kAny, config.width}, 1);
  refuse_tensors_under(reading, prefix);

  if (const JsonValue size = reading.config["patch_size"]; read_extent(size, side) != std::array{side, side})
    size.refuse("but the weights have " + std::to_string(side));
  config.channels = reading.confirm("channels", shape[1], "num_channels");
  config.patch_size = side;
  config.max_tokens = stem.positions.rows;
  read_image_size(reading);
}

void read(Reading& reading) {
  read_stack(reading, {.keys = kBertKeys,
                       .pre_norm = true,
                       .activation = "gelu",
                       .epsilon = 1e-12f,
                       .final_norm = "layernorm"});
  reading.require_size(reading.model.config.head_size, "head_dim");
  if (const JsonValue biased = reading.config["qkv_bias"];
      !biased.flag(true) && reading.model.layers[0].attention.query.bias.tensor)
    biased.refuse("but the weights have those biases");
  read_patches(reading);
  read_image_processor(reading);
  read_head(reading, {"ForImageClassification", "", PoolerActivation::kTanh, "classifier"});
  // These belong to the pooler, which the classifier does not use, and to masked pretraining.
  account_for_config(reading, "pooler_act|pooler_output_size|encoder_stride");
}

}  // namespace

extern const Family kVit = {.name = "vit",
                            .model_types = "vit",
                            .classes = "ViT",
                            .own_key = "patch_size",
                            .stack = "encoder.layer|layers",
                            .layer = kLayer,
                            .read = read};

}  // namespace enc8::tools
