#include "import/unread_keys.h"

#include <sstream>
#include <string>
#include <utility>

#include "import/leftovers.h"

namespace enc8::tools {
namespace {

// What the config of any model may have that leaves an encoder's states alone: bookkeeping, and what a head
// reads if it is converted.
constexpr std::string_view kCommonKeys =
    "_*|architectures|transformers_version|transformers_weights|dtype|torch_dtype|*_token_id|*_token_ids|"
    "id2label|label2id|num_labels|problem_type|decoder_*";

// What versions 2 to 5 of transformers add to every config.
constexpr std::string_view kTransformersKeys =
    // How the same numbers are computed or returned.
    "use_bfloat16|torchscript|tf_legacy_loss|attn_implementation|chunk_size_feed_forward|use_cache|return_"
    "dict|"
    "output_attentions|output_hidden_states|output_past|tie_*|"
    // For pipelines, and for other libraries.
    "name_or_path|finetuning_task|task_specific_params|tokenizer_class|image_processor_type|"
    "transformers.js_config|sentence_transformers|sbert_ce_default_activation_function|"
    // Decoders, and generating text with them.
    "is_encoder_decoder|cross_attention_hidden_size|max_length|min_length|do_sample|early_stopping|num_beams|"
    "num_beam_groups|temperature|top_k|top_p|typical_p|*_penalty|*no_repeat_ngram_size|bad_words_ids|"
    "num_return_sequences|output_scores|return_dict_in_generate|remove_invalid_values|*suppress_tokens|"
    "forced_decoder_ids|prefix";

constexpr std::string_view kTraining =
    // What acts only while training.
    "*dropout*|drop_*|*_drop|*layerdrop|init_*|initializer_*|*loss*|criterion|label_smoothing|"
    // The optimizer and its schedule.
    "optim*|adam*|betas|momentum|lr|lr_*|*_lr|*learning_rate*|*weight_decay|warmup*|*schedul*|grad*|*_grad_*|"
    "clip|clip_grad*|clip_norm|clip_max_norm|*epoch*|step|*_step|*steps|iter*|*batch_size|patience|"
    // The machine, the data, and the state of the run.
    "*workers|device|gpu*|amp|fp16|bf16|precision|scaler|*seed|*rng*|ema|ema_*|n_averaged|best*|*metric*|"
    "*accuracy|train*|val_*|valid*|eval*|test_*|data*|log_*|logging*|save*|resume|*checkpoint*|wandb*|"
    // Where things are, and notes for people.
    "*_dir|*_path|*_file|name|model_name|run_name|project*|task|task_name|experiment*|description|comment*|"
    "note*|author*|license|date|created*|*version";

// `args` mostly hold a script's own options, under any names. These are the words for a part of a layer.
constexpr std::string_view kLayerWords =
    "norm|norm_*|*_norm|*_norm_*|*layernorm*|*rmsnorm*|*normalize_before|*activation*|act|act_*|*_act|*glu|*"
    "gelu*|"
    "*heads|head_dim|eps|*_eps|*epsilon|*attn*|*attention*|*causal*|*rotary*|rope*|*_rope|*alibi*|rel_pos*|"
    "relative_*|"
    "*layer_scale*|*layerscale*|*residual*|pe_temperature*";
constexpr std::string_view kNotLayers = "*max_norm|*batch_norm*|opt_*";
constexpr std::string_view kDetectorParts = "dec_*|*decoder*|*backbone*";

bool is_later(const JsonValue& version, const Library& library) {
  if (!version) return false;
  std::pair<int, int> written = {0, 0};
  char dot = 0;
  std::istringstream(version.text()) >> written.first >> dot >> written.second;
  return written > std::pair(library.major_version, library.minor_version);
}

void refuse_unknown_options(const Reading& reading, const std::string& harmless) {
  const std::string why = "and enc8 cannot tell what that does to the layers. " + layers_alone_hint(reading);
  for (const auto& [key, setting] : reading.config.unread(harmless)) setting.refuse(why);
  for (const auto& [key, setting] : reading.arguments.unread(kTraining)) {
    const bool is_off = setting.equals("false") || setting.equals("0") || setting.equals(R"("")");
    const bool is_unused = !reading.model.detector && matches(key, kDetectorParts);
    if (!is_off && !is_unused && matches(key, kLayerWords) && !matches(key, kNotLayers)) setting.refuse(why);
  }
}

}  // namespace

void ignore_unread(Reading& reading, const JsonValue& file, std::string_view harmless, const Library& library,
                   const JsonValue& version) {
  constexpr size_t kShown = 20;
  const std::string name(library.name);
  size_t count = 0;
  for (const auto& [key, setting] : file.unread(harmless)) {
    if (is_later(version, library) && !setting.equals("false")) {
      setting.refuse("which enc8 does not know, and a later " + name + " than " +
                     std::to_string(library.major_version) + "." + std::to_string(library.minor_version) +
                     " wrote it. Remove the key if it changes no result");
    }
    if (++count <= kShown) reading.report("ignored", key, file.name() + ": " + name + " does not read it");
  }
}

void refuse_unread(const JsonValue& file, std::string_view harmless) {
  for (const auto& [key, setting] : file.unread(harmless)) setting.refuse("which is not implemented");
}

void refuse_unimplemented(const Reading& reading) {
  struct Rule {
    std::string_view keys, harmless_value, feature;
  };
  constexpr Rule kRules[] = {
      {"is_decoder", "false", "a decoder"},
      {"is_causal|causal", "false", "a model that is always causal; remove the key, and run with --causal"},
      {"add_cross_attention", "false", "cross-attention"},
      {"pruned_heads", "{}", "pruned heads"},
      {"per_layer_config", "{}", "layers with settings of their own"},
      {"configuration_files", "[]", "a config for each version of transformers"},
      {"feed_forward_type", R"("original")", "a gated feed-forward block in this family"},
      {"rope_parameters|rope_theta|rotary_emb_base", "null", "rotary positions in this family"},
      {"relative_attention", "false", "relative positions in this family"},
      {"quantization_config", "null", "weights that are already quantized"},
      {"auto_map|custom_pipelines", "{}", "a model with Python code of its own"},
  };
  for (const Rule& rule : kRules) {
    for (const std::string& key : alternatives(rule.keys)) {
      if (matches(key, reading.family().implemented_keys)) continue;
      reading.config[key].require_if_present(rule.harmless_value,
                                             "and enc8 does not implement " + std::string(rule.feature));
    }
  }
}

void account_for_config(Reading& reading, std::string_view harmless) {
  std::string all = std::string(harmless).append("|").append(kCommonKeys).append("|").append(kTraining);
  if (reading.from_transformers || reading.config["model_type"]) all.append("|").append(kTransformersKeys);
  if (reading.from_transformers) {
    ignore_unread(reading, reading.config, all, kTransformers, reading.config["transformers_version"]);
  } else if (!wants_layers_alone(reading)) {
    refuse_unknown_options(reading, all);
  }
}

void account_for_inner_config(Reading& reading, const JsonValue& config, std::string_view harmless) {
  std::string all(harmless);
  for (const std::string_view keys : {kCommonKeys, kTraining, kTransformersKeys})
    all.append("|").append(keys);
  ignore_unread(reading, config, all, kTransformers, reading.config["transformers_version"]);
}

bool is_about_training(std::string_view name) { return matches(name, kTraining); }

}  // namespace enc8::tools
