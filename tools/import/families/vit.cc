// The Vision Transformer, under the names of transformers 4 and 5; and DeiT, which adds a distillation token.

#include "import/families/vit.h"

#include <algorithm>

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

// These belong to the pooler, which the classifier does not use, and to masked pretraining.
constexpr std::string_view kHarmlessKeys = "pooler_act|pooler_output_size|encoder_stride";

void read_encoder(Reading& reading, std::string_view tokens, std::string_view processor) {
  read_stack(reading, {.keys = kBertKeys,
                       .pre_norm = true,
                       .activation = "gelu",
                       .epsilon = 1e-12f,
                       .final_norm = "layernorm"});
  reading.require_size(reading.model.config.head_size, "head_dim");
  const size_t placed = read_vit_embeddings(reading, tokens).prefix_tokens.rows;
  const StoredGrid grid = read_vit_grid(reading, placed);
  place_patches(reading, grid.image, grid.origin, grid.positions, placed);
  read_image_processor(reading, processor);
}

void read_classifier(Reading& reading) {
  read_head(reading, ClassifierNames{"ForImageClassification", "", HeadActivation::kIdentity, "classifier"});
}

void read(Reading& reading) {
  read_encoder(reading, "cls_token", "");
  read_classifier(reading);
  account_for_config(reading, kHarmlessKeys);
}

void read_deit(Reading& reading) {
  read_encoder(reading, "cls_token|distillation_token", "DeiT");
  const std::string outer = reading.location.outer();
  if (reading.tensors.has_any_under(outer + "classifier.")) {
    read_classifier(reading);
  } else {
    read_head(reading, TaskHeads{"ForImageClassificationWithTeacher", [&](HeadKind) {
                                   return read_distilled_head(reading, outer + "cls_classifier",
                                                              outer + "distillation_classifier");
                                 }});
  }
  account_for_config(reading, kHarmlessKeys);
}

bool is_deit(const Tensors& tensors, const std::string& module, const JsonValue&) {
  return tensors.has(module + "embeddings.distillation_token");
}

bool is_evident(const Tensors& tensors, const std::string& module, const JsonValue& config) {
  return !is_deit(tensors, module, config) &&
         !tensors.has_any_under(module + "encoder.layer.0.layer_scale1.");
}

}  // namespace

PatchStem& read_vit_embeddings(Reading& reading, std::string_view tokens) {
  if (const JsonValue biased = reading.config["qkv_bias"];
      !biased.flag(true) && reading.model.layers[0].attention.query.bias.tensor)
    biased.refuse("but the weights have those biases");

  const std::string module = reading.location.module + "embeddings.";
  PatchStem& stem =
      read_patch_stem(reading, {module, "patch_embeddings.projection", "position_embeddings", tokens});
  refuse_tensors_under(reading, module);
  const size_t side = reading.model.config.patch_size;
  if (const JsonValue size = reading.config["patch_size"]; size && read_extent(size) != ImageSize{side, side})
    size.refuse("but the weights have " + std::to_string(side));
  return stem;
}

// Without the key, the image is the square that the table of positions implies.
StoredGrid read_vit_grid(const Reading& reading, size_t placed) {
  const Weights& table = std::get<PatchStem>(reading.model.stem).positions;
  const size_t patches = table.rows - std::min(placed, table.rows);
  const JsonValue size = reading.config["image_size"];
  return {table.slice(placed, patches),
          size ? read_extent(size) : square_image(reading.model.config, patches),
          size ? size.name() : "the weights"};
}

extern const Family kVit = {.name = "vit",
                            .model_types = "vit",
                            .classes = "ViT",
                            .own_key = "patch_size",
                            .stack = "encoder.layer|layers",
                            .layer = kLayer,
                            .read = read,
                            .is_evident = is_evident};

extern const Family kDeit = {.name = "deit",
                             .model_types = "deit",
                             .classes = "DeiT",
                             .own_key = "patch_size",
                             .stack = "encoder.layer|layers",
                             .layer = kLayer,
                             .read = read_deit,
                             .is_evident = is_deit};

}  // namespace enc8::tools
