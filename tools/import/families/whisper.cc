// Whisper's encoder, under the names of transformers and under OpenAI's own.

#include "import/families/bart.h"
#include "import/heads.h"
#include "import/unread_keys.h"

namespace enc8::tools {
namespace {

// The encoder computes a scale from scale_embedding, and never uses it.
constexpr std::string_view kHarmlessKeys =
    "scale_embedding|vocab_size|max_target_positions|median_filter_width|apply_spec_augment|mask_time_*|mask_"
    "feature_*|"
    "classifier_proj_size|use_weighted_layer_sum";

constexpr LayerNames kOriginalLayer = {.query = "attn.query",
                                       .key = "attn.key",
                                       .value = "attn.value",
                                       .out = "attn.out",
                                       .attention_norm = "attn_ln",
                                       .up = "mlp.0",
                                       .down = "mlp.2",
                                       .feed_forward_norm = "mlp_ln"};

void read_convolutions(Reading& reading, const char* positions) {
  Config& config = reading.model.config;
  const std::string& prefix = reading.location.module;
  config.input = InputKind::kMel;
  auto& stem = reading.model.stem.emplace<MelStem>();
  stem.conv1 = reading.tensors.take_affine(prefix + "conv1", {config.width, Tensors::kAny, 3});
  stem.conv2 = reading.tensors.take_affine(prefix + "conv2", {config.width, config.width, 3});
  stem.positions = reading.tensors.take(prefix + positions, {Tensors::kAny, config.width});
  config.mel_bins = reading.confirm("mel bins", stem.conv1.weight.columns / 3, "num_mel_bins");
  config.max_tokens = reading.confirm("positions", stem.positions.rows, "max_source_positions");
  config.mel_frames = 2 * config.max_tokens;
}

void read(Reading& reading) {
  StackKeys keys = kBartKeys;
  keys.heads = "encoder_attention_heads|num_attention_heads|num_key_value_heads";
  read_stack(
      reading,
      {.keys = keys, .pre_norm = true, .activation = "gelu", .epsilon = 1e-5f, .final_norm = "layer_norm"});
  read_convolutions(reading, "embed_positions.weight");
  read_head(reading);
  account_for_config(reading, kHarmlessKeys);
}

// The file holds `dims` and `model_state_dict`.
void read_original(Reading& reading) {
  read_stack(reading, {.keys = {.heads = "n_audio_head"},
                       .pre_norm = true,
                       .activation = "gelu",
                       .epsilon = 1e-5f,
                       .final_norm = "ln_post",
                       .code_is_known = true});
  read_convolutions(reading, "positional_embedding");
  const Config& config = reading.model.config;
  for (const auto& [key, size] :
       {std::pair("n_mels", config.mel_bins), std::pair("n_audio_ctx", config.max_tokens),
        std::pair("n_audio_state", config.width), std::pair("n_audio_layer", config.layers)}) {
    if (const JsonValue stated = reading.arguments[key].otherwise(reading.config[key]);
        stated && stated.count() != size)
      stated.refuse("but the weights have " + std::to_string(size));
  }
  read_head(reading);
  account_for_config(reading, "n_*");
}

bool is_evident(const Tensors& tensors, const std::string& module, const JsonValue&) {
  return tensors.has(module + "conv1.weight");
}

}  // namespace

extern const Family kWhisper = {.name = "whisper",
                                .model_types = "whisper",
                                .classes = "Whisper",
                                .own_key = "num_mel_bins",
                                .stack = "layers",
                                .layer = kBartLayer,
                                .read = read,
                                .is_evident = is_evident};

extern const Family kOriginalWhisper = {
    .name = "whisper", .stack = "blocks", .layer = kOriginalLayer, .read = read_original};

}  // namespace enc8::tools
