// DINOv2, with and without registers. Its positions are resized, once, for the images that its processor
// makes.

#include "enc8/encoder.h"
#include "import/families/bert.h"
#include "import/families/vit.h"
#include "import/heads.h"
#include "import/image_processor.h"
#include "import/resize_positions.h"
#include "import/unread_keys.h"

namespace enc8::tools {
namespace {

constexpr LayerNames kLayer = {.query = "attention.attention.query",
                               .key = "attention.attention.key",
                               .value = "attention.attention.value",
                               .out = "attention.output.dense",
                               .attention_norm = "norm1",
                               .up = "mlp.fc1|mlp.weights_in",
                               .down = "mlp.fc2|mlp.weights_out",
                               .feed_forward_norm = "norm2",
                               .gate = "mlp.fc1|mlp.weights_in",
                               .attention_scale = "layer_scale1.lambda1",
                               .feed_forward_scale = "layer_scale2.lambda1"};

constexpr std::string_view kHarmlessKeys =
    // The weights tell these, and SwiGLU ignores hidden_act.
    "mlp_ratio|layerscale_value|use_mask_token|hidden_act|"
    // For the class that gives feature maps.
    "out_features|out_indices|stage_names|apply_layernorm|reshape_hidden_states";

constexpr const char* kProcessor = "Bit";

void read_layers(Reading& reading) {
  const std::string first = reading.location.layer(0);
  const bool gated = reading.tensors.has_any_under(first + "mlp.weights_in.");
  if (const JsonValue stated = reading.config["use_swiglu_ffn"]; stated.flag(gated) != gated)
    stated.refuse("but the weights say otherwise");
  for (const std::string_view scale : {kLayer.attention_scale, kLayer.feed_forward_scale})
    reading.tensors.shape(first + std::string(scale));  // throws if it is missing

  StackKeys keys = kBertKeys;
  keys.ffn_size = "";
  if (gated) keys.activation = "";
  read_stack(reading, {.keys = keys,
                       .pre_norm = true,
                       .activation = gated ? "silu" : "gelu",
                       .epsilon = 1e-6f,
                       .final_norm = "layernorm",
                       .gated = gated});
}

// The class with registers antialiases, even if it has none of them.
void read_positions(Reading& reading, bool antialias) {
  const Config& config = reading.model.config;
  StoredGrid grid = read_vit_grid(reading, 1);
  const std::optional<ImageSize> prepared = prepared_size(reading, kProcessor);
  const ImageSize image = prepared.value_or(grid.image), square = square_image(config, grid.positions.rows);
  if (image != square && count_patches(config, image) <= Limits::kMaxTokens) {
    if (grid.positions.rows == 0 || count_patches(config, square) != grid.positions.rows)
      throw Error("DINOv2 resizes a square of positions, and this model has ", grid.positions.rows);
    const size_t side = config.patch_size;
    grid.positions = computed(resize_positions(grid.positions.read(), square.width / side,
                                               image.height / side, image.width / side, antialias));
    reading.report("positions", "resized from " + std::to_string(square.width) + " pixels",
                   antialias ? "bicubic, antialiased" : "bicubic");
  }
  place_patches(reading, image, prepared ? "the image processor" : grid.origin, grid.positions, 1);
}

void read(Reading& reading) {
  read_layers(reading);
  const Config& config = reading.model.config;
  const std::string registers = reading.location.module + "embeddings.register_tokens";
  const JsonValue type = reading.config["model_type"];
  const bool with_registers = type ? type.text() == "dinov2_with_registers" : reading.tensors.has(registers);
  const bool any =
      with_registers && reading.tensors.shape(registers) != std::vector<size_t>{1, 0, config.width};
  read_vit_embeddings(reading, any ? "cls_token|register_tokens" : "cls_token");
  if (with_registers) reading.require_size(config.prefix_tokens - 1, "num_register_tokens");
  read_positions(reading, with_registers);
  read_image_processor(reading, kProcessor);

  read_head(reading, TaskHeads{"ForImageClassification", [&](HeadKind) {
                                 return FloatHead{
                                     .pooling = {PoolingMode::kFirstToken, PoolingMode::kMean},
                                     .prefix_tokens = config.prefix_tokens,
                                     .steps = {read_output_step(reading, "classifier", 2 * config.width)}};
                               }});
  account_for_config(reading, kHarmlessKeys);
}

bool is_evident(const Tensors& tensors, const std::string& module, const JsonValue&) {
  return tensors.has_any_under(module + "encoder.layer.0.layer_scale1.");
}

}  // namespace

extern const Family kDinov2 = {.name = "dinov2",
                               .model_types = "dinov2|dinov2_with_registers",
                               .classes = "Dinov2|Dinov2WithRegisters",
                               .own_key = "layerscale_value",
                               .stack = "encoder.layer",
                               .layer = kLayer,
                               .read = read,
                               .is_evident = is_evident};

}  // namespace enc8::tools
