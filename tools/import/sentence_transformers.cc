#include "import/sentence_transformers.h"

#include <string>
#include <vector>

#include "import/unread_keys.h"
#include "io/escape.h"
#include "vocabulary/sentence_settings.h"

namespace enc8::tools {
namespace {

constexpr const char* kSettingsFile = "config_sentence_transformers.json";
constexpr const char* kNotImplemented = "which is not implemented";

// Arguments of from_pretrained that say how to load a model, not what it computes.
constexpr std::string_view kLoadingArguments =
    "trust_remote_code|dtype|torch_dtype|attn_implementation|device_map|low_cpu_mem_usage|use_fast|cache_dir|"
    "revision|token|local_files_only";

JsonValue library_version(Reading& reading) {
  return reading.root.json(kSettingsFile)["__version__"]["sentence_transformers"];
}

// The package that holds a class has changed between versions.
void require_module(const JsonValue& module, const std::string& kind) {
  const std::string& type = module["type"].text();
  if (kind.empty() || !type.starts_with("sentence_transformers.") || !type.ends_with("." + kind)) {
    throw Error(
        "modules.json has the module ", quote(type),
        ", which is not implemented there. enc8 runs Transformer, Pooling and Normalize, in that order",
        kind == "Transformer" ? "" : "; --pooling none converts the encoder alone");
  }
}

// Unlike the rest of an entry, `kwargs` only name what a caller may pass to the module.
JsonValue module_settings(Reading& reading, const JsonValue& module, const std::string& kind) {
  require_module(module, kind);
  ignore_unread(reading, module, "idx|name|path|kwargs", kSentenceTransformers, library_version(reading));
  return reading.root.json(inner_path(module["path"]) / "config.json");
}

// Either one name, or a flag for each mode. Several modes would be concatenated.
PoolingMode read_pooling_mode(const JsonValue& settings) {
  if (JsonValue mode = settings["pooling_mode"]) {
    if (mode.is_list() && mode.elements().size() == 1) mode = mode.elements()[0];
    if (mode.equals(R"("cls")")) return PoolingMode::kFirstToken;
    mode.require_if_present(R"("mean")", "and enc8 implements only mean and cls");
    return PoolingMode::kMean;
  }
  std::optional<PoolingMode> mode;
  for (const auto& [key, flag] : settings.members()) {
    if (!key.starts_with("pooling_mode_") || !flag.flag(false)) continue;
    if (mode || !matches(key, "pooling_mode_mean_tokens|pooling_mode_cls_token"))
      flag.refuse("and enc8 implements only the mean or the first token, one at a time");
    mode = key == "pooling_mode_mean_tokens" ? PoolingMode::kMean : PoolingMode::kFirstToken;
  }
  return mode.value_or(PoolingMode::kMean);
}

void check_normalize(Reading& reading, const JsonValue& settings) {
  for (const char* key : {"module_input_name", "module_output_name"})
    settings[key].require_if_present(R"("sentence_embedding")",
                                     "and enc8 normalizes only the pooled embedding");
  ignore_unread(reading, settings, "", kSentenceTransformers, library_version(reading));
}

// Each kind of input names a method of the model, and which of its outputs to take.
void check_modalities(const JsonValue& settings, bool classifies) {
  for (const auto& [modality, call] : settings["modality_config"].members()) {
    if (!matches(modality, "text|image|audio")) call.refuse(kNotImplemented);
    if (!call["method"].equals(R"("forward")")) call["method"].refuse(kNotImplemented);
    if (!call["method_output_name"].equals(classifies ? R"("logits")" : R"("last_hidden_state")"))
      call["method_output_name"].refuse(kNotImplemented);
    refuse_unread(call);
  }
  settings["module_output_name"].require_if_present(classifies ? R"("scores")" : R"("token_embeddings")",
                                                    kNotImplemented);
}

// Prompts for queries and documents always exist, and are empty unless the file has them.
void refuse_default_prompt(const JsonValue& settings) {
  const JsonValue name = settings["default_prompt_name"];
  if (!name) return;
  const auto prompts = settings["prompts"].members();
  const auto prompt = prompts.find(name.text());
  if (prompt == prompts.end()) {
    if (!matches(name.text(), "query|document")) name.refuse("which is not among its prompts");
  } else if (prompt->second && !prompt->second.text().empty()) {
    name.refuse(
        "and enc8 does not put a prompt before each text. Remove the key, and start your texts with " +
        quote(prompt->second.text()));
  }
}

}  // namespace

std::filesystem::path transformer_folder(Folder& root) {
  const std::vector<JsonValue> modules = root.json("modules.json").elements();
  if (modules.empty()) return root.path();
  require_module(modules[0], "Transformer");
  const std::filesystem::path inside = inner_path(modules[0]["path"]);
  return inside.empty() ? root.path() : root.path() / inside;
}

bool read_transformer_module(Reading& reading) {
  const JsonValue settings = sentence_settings(reading.folder);
  const JsonValue task = settings["transformer_task"];
  const bool classifies = task.equals(R"("sequence-classification")");
  if (!classifies) task.require_if_present(R"("feature-extraction")", kNotImplemented);
  check_modalities(settings, classifies);

  for (const std::string& key : alternatives("model_args|model_kwargs|config_args|config_kwargs"))
    refuse_unread(settings[key], kLoadingArguments);
  // The tokenizer's reader applies the limit and the case.
  refuse_unread(tokenizer_arguments(settings), std::string(kLoadingArguments) + "|model_max_length");
  refuse_unread(settings, "max_seq_length|do_lower_case|backend|unpad_inputs|cache_dir");
  return classifies;
}

std::optional<PoolingHead> read_pooling_modules(Reading& reading, std::optional<PoolingMode> chosen) {
  const std::vector<JsonValue> modules = reading.root.json("modules.json").elements();
  if (modules.size() < 2) return std::nullopt;

  const JsonValue pooling = module_settings(reading, modules[1], "Pooling");
  if (!pooling) throw Error("modules.json needs ", quote(pooling.name()), ", which is missing");
  const PoolingHead head = {chosen ? *chosen : read_pooling_mode(pooling), modules.size() > 2};
  // include_prompt matters only with a prompt.
  refuse_unread(pooling,
                "pooling_mode|pooling_mode_*|embedding_dimension|word_embedding_dimension|include_prompt");
  if (head.normalize) check_normalize(reading, module_settings(reading, modules[2], "Normalize"));
  if (modules.size() > 3) require_module(modules[3], "");
  return head;
}

void check_model_settings(Reading& reading) {
  const JsonValue settings = reading.root.json(kSettingsFile);
  if (const JsonValue type = settings["model_type"];
      type && !matches(type.text(), "SentenceTransformer|CrossEncoder"))
    type.refuse("which is not implemented; --pooling none converts the encoder alone");
  refuse_default_prompt(settings);
  if (const JsonValue kept = settings["truncate_dim"]; kept && kept.count() < reading.model.config.width)
    kept.refuse("and enc8 does not shorten embeddings. Remove the key, and keep that many values of each");
  ignore_unread(reading, settings,
                "prompts|activation_fn|similarity_fn_name|requirements|keep_in_fp32_modules",
                kSentenceTransformers, library_version(reading));
}

}  // namespace enc8::tools
