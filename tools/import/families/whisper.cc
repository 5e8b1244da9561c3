// Whisper's encoder.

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

void read_convolutions(Reading& reading) {
  Config& config = reading.model.config;
  const std::string& prefix = reading.location.module;
  config.input = InputKind::kMel;
  auto& stem = reading.model.stem.emplace<MelStem>();
  stem.conv1 = reading.tensors.take_affine(prefix + "conv1", {config.width, Tensors::kAny, 3});
  stem.conv2 = reading.tensors.take_affine(prefix + "conv2", {config.width, config.width, 3});
  stem.positions = reading.tensors.take(prefix + "embed_positions.weight", {Tensors::kAny, config.width});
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
  read_convolutions(reading);
  read_head(reading);
  account_for_config(reading, kHarmlessKeys);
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

}  // namespace enc8::tools
