// timm's VisionTransformer, which includes its DeiT and DINOv2: a folder from the hub, or a bare state dict.

#include <nlohmann/json.hpp>

#include "import/families/timm_settings.h"
#include "import/heads.h"
#include "import/image_processor.h"
#include "import/leftovers.h"
#include "import/patches.h"
#include "import/stack.h"
#include "import/unread_keys.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

constexpr LayerNames kLayer = {.query = "attn.qkv",
                               .key = "attn.qkv",
                               .value = "attn.qkv",
                               .out = "attn.proj",
                               .attention_norm = "norm1",
                               .up = "mlp.fc1",
                               .down = "mlp.fc2",
                               .feed_forward_norm = "norm2",
                               .gate = "mlp.fc1",
                               .attention_scale = "ls1.weight",
                               .feed_forward_scale = "ls2.weight"};

constexpr std::string_view kHarmlessArguments =
    // The weights tell these.
    "patch_size|in_chans|num_classes|embed_dim|depth|mlp_ratio|qkv_bias|proj_bias|qk_norm|scale_attn_norm|"
    "scale_mlp_norm|init_values|class_token|pos_embed|no_embed_class|reg_tokens|pre_norm|final_norm|fc_norm|"
    // For other sizes of image, and for training.
    "dynamic_img_size|*drop_rate|drop_path_rate|weight_init|fix_init";

bool has(const Reading& reading, const std::string& name) {
  return reading.tensors.has_any_under(reading.location.module + name);
}

// Where nothing names the architecture, some weights fit two that compute different things.
void refuse_ambiguous_weights(const Reading& reading) {
  const LayerSettings &given = reading.flags.given, &fallback = reading.flags.fallback;
  if (has(reading, "norm_pre.") && !(given.activation && given.epsilon) && !fallback.activation) {
    throw Error(
        "the tensor \"norm_pre.weight\" is as in CLIP, whose activation and epsilon vary. Put timm's "
        "config.json beside the weights, or pass --activation and --eps");
  }
  const bool as_in_rpn = has(reading, "fc_norm.") && !has(reading, "cls_token") &&
                         !has(reading, "reg_token") && !has(reading, "blocks.0.attn.qkv.bias") &&
                         !has(reading, "blocks.0.ls1.");
  if (as_in_rpn && !given.norm && !fallback.norm) {
    throw Error(
        "these weights also fit timm's ResPostBlock, which is not implemented. If the model has the "
        "ordinary Block, pass --norm pre");
  }
}

void read_layers(Reading& reading, const TimmSettings& settings) {
  if (settings.architecture.empty()) refuse_ambiguous_weights(reading);
  const std::string norm = reading.location.layer(0) + "norm1";
  const size_t width = reading.tensors.take(norm + ".weight", {Tensors::kAny}).rows;
  if (!reading.tensors.has(norm + ".bias"))
    throw Error(quote(norm), " has no bias, as in an RMS norm, which is not implemented for this family");

  const std::string activation = settings.activation();
  const JsonValue stated_norm = settings.arguments["norm_layer"];
  stated_norm.require_if_present(R"("layernorm")", "and enc8 implements only layernorm for this family");
  read_stack(reading, {.pre_norm = true,
                       .activation = activation,
                       .epsilon = settings.is("*_clip_*") && !stated_norm ? 1e-5f : 1e-6f,
                       .final_norm = "norm",
                       .gated = settings.is("vit_giant_patch14_dinov2|vit_giant_patch14_reg4_dinov2"),
                       .needs_final_norm = false,
                       .code_is_known = true,
                       .heads = settings.heads(width)});

  const Config& config = reading.model.config;
  if (const JsonValue heads = settings.arguments["num_heads"]; heads && heads.count() != config.heads)
    heads.refuse("which contradicts --heads");
  if (const JsonValue stated = settings.arguments["act_layer"];
      stated && activation_named(activation, stated.name()) != config.activation)
    stated.refuse("which contradicts --activation");
}

// The table has positions for all prefix tokens, or with no_embed_class for none.
void read_positions(Reading& reading, const TimmSettings& settings, const Weights& table) {
  const Config& config = reading.model.config;
  const JsonValue stated = settings.arguments["img_size"];
  std::vector<std::pair<ImageSize, std::string>> sizes;
  if (stated) {
    sizes.emplace_back(read_extent(stated), stated.name());
  } else {
    if (const JsonValue shape = settings.pretrained["input_size"]; shape.elements().size() == 3)
      sizes.emplace_back(ImageSize{shape.elements()[2].count(), shape.elements()[1].count()}, shape.name());
    sizes.emplace_back(square_image(config, table.rows - std::min(config.prefix_tokens, table.rows)),
                       "the weights");
    sizes.emplace_back(square_image(config, table.rows), "the weights");
  }
  for (const auto& [image, origin] : sizes) {
    for (const size_t placed : {config.prefix_tokens, size_t{0}}) {
      if (count_patches(config, image) + placed != table.rows) continue;
      if (settings.arguments["dynamic_img_pad"].flag(false) &&
          (image.width % config.patch_size != 0 || image.height % config.patch_size != 0))
        settings.arguments["dynamic_img_pad"].refuse("which is not implemented");
      return place_patches(reading, image, origin, table.slice(placed, table.rows - placed), placed);
    }
  }
  if (stated) stated.refuse("which does not fit the " + std::to_string(table.rows) + " rows of pos_embed");
  throw Error("the ", table.rows,
              " rows of pos_embed fit no square image. Put a config.json beside the weights, ",
              R"(with {"model_args": {"img_size": [HEIGHT, WIDTH]}})");
}

void read_stem(Reading& reading, const TimmSettings& settings) {
  const std::string& module = reading.location.module;
  constexpr std::string_view kTokens = "cls_token|dist_token|reg_token";
  const bool has_norm = has(reading, "norm_pre.");
  PatchStem& stem =
      read_patch_stem(reading, {module, "patch_embed.proj", "pos_embed", kTokens, kTokens, !has_norm});
  refuse_tensors_under(reading, module + "patch_embed.");
  if (has_norm) stem.norm = reading.tensors.take_affine(module + "norm_pre", {reading.model.config.width});
  read_positions(reading, settings, Weights(stem.positions));

  if (!settings.pretrained)
    return reading.report("image files", "no", "there is no config.json with a pretrained_cfg");
  use_image_preparation(reading, {{"pretrained_cfg", settings.pretrained.json()}},
                        settings.pretrained.name());
}

// Where nothing says, timm's rule is read backwards: it has fc_norm, or no class token, unless it takes that
// token.
FloatHead read_pooling(const Reading& reading, const TimmSettings& settings) {
  Agreed<std::string> kind;
  for (const JsonValue& key :
       {reading.config["global_pool"], settings.arguments["global_pool"], reading.arguments["gp"]}) {
    if (!key) continue;
    if (!matches(key.text(), "token|avg|max"))
      key.refuse("and enc8 implements token, avg and max. --pooling converts the model without its head");
    kind.state(key.text(), key.name());
  }
  kind.assume(has(reading, "fc_norm.") || !has(reading, "cls_token") ? "avg" : "token", "the weights");
  if (kind.value == "token") return {.pooling = {PoolingMode::kFirstToken}};
  const bool with_prefix = settings.arguments["pool_include_prefix"].flag(false);
  return {.pooling = {kind.value == "avg" ? PoolingMode::kMean : PoolingMode::kMax},
          .prefix_tokens = with_prefix ? 0 : reading.model.config.prefix_tokens};
}

void read_label_names(Reading& reading) {
  const JsonValue names = reading.config["label_names"].otherwise(reading.config["labels"]);
  if (!names) return;
  std::vector<std::string>& labels = reading.model.head.labels;
  if (names.json().size() != labels.size())
    names.refuse("which does not name the classifier's " + std::to_string(labels.size()) + " outputs");
  const std::vector<JsonValue> listed = names.is_list() ? names.elements() : std::vector<JsonValue>();
  for (size_t i = 0; i < labels.size(); ++i)
    labels[i] = (listed.empty() ? names[std::to_string(i)] : listed[i]).text();
  reading.report("label names", labels.size(), names.name());
}

void read_timm_head(Reading& reading, const TimmSettings& settings) {
  const Config& config = reading.model.config;
  const std::string& module = reading.location.module;
  std::optional<Affine> norm;
  if (has(reading, "fc_norm.")) norm = reading.tensors.take_affine(module + "fc_norm", {config.width});
  if (reading.flags.pooling) return read_head(reading);

  FloatHead head = read_pooling(reading, settings);
  for (const char* other : {"attn_pool.", "pre_logits."}) {
    if (has(reading, other)) {
      throw Error("the tensor ", quote(reading.tensors.names(module + other).front()),
                  " belongs to a head that is not implemented. --pooling converts the model without it");
    }
  }
  if (norm) head.steps.push_back({.norm = norm, .epsilon = config.epsilon});
  if (!has(reading, "head.weight")) return use_embedder(reading, std::move(head), "timm's global_pool");

  if (has(reading, "dist_token")) {
    head = read_distilled_head(reading, module + "head", module + "head_dist");
  } else {
    head.steps.push_back(
        {.linear = reading.tensors.take_affine(module + "head", {Tensors::kAny, config.width})});
  }
  use_classifier(reading, std::move(head));
  read_label_names(reading);
}

void read(Reading& reading) {
  const TimmSettings settings(reading);
  read_layers(reading, settings);
  read_stem(reading, settings);
  read_timm_head(reading, settings);
  refuse_unread(settings.arguments,
                std::string(kHarmlessArguments).append("|global_pool|pool_include_prefix|dynamic_img_pad"));
  // timm takes nothing else from a config of its own.
  if (!reading.config["architecture"])
    account_for_config(reading, "num_classes|num_features|global_pool|label_*");
}

}  // namespace

extern const Family kTimm = {
    .name = "timm-vit", .model_types = "timm_wrapper", .stack = "blocks", .layer = kLayer, .read = read};

}  // namespace enc8::tools
