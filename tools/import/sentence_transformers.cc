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
void read_prompts(Reading& reading, const JsonValue& settings) {
  FloatHead& head = reading.model.head;
  const auto prompts = settings["prompts"].members();
  for (const auto& [name, text] : prompts) {
    if (text && !text.text().empty()) reading.report("prompt " + name, quote(text.text()), kSettingsFile);
    head.prompts.push_back({name, text ? text.text() : ""});
  }
  const JsonValue name = settings["default_prompt_name"];
  if (!name) return;
  if (prompts.contains(name.text())) {
    head.default_prompt = name.text();
    reading.report("default prompt", name.text(), name.name());
  } else if (!matches(name.text(), "query|document")) {
    name.refuse("which is not among its prompts");
  }
}

}  // namespace

// The package that holds a class has changed between versions.
bool is_module(const JsonValue& entry, const std::string& kind) {
  const std::string& type = entry["type"].text();
  return type.starts_with("sentence_transformers.") && type.ends_with("." + kind);
}

void refuse_module(const JsonValue& entry, bool follows_transformer) {
  throw Error("modules.json has the module ", quote(entry["type"].text()),
              ", which is not implemented there. enc8 runs Transformer, Pooling, and then Dense, LayerNorm, "
              "Dropout and Normalize",
              follows_transformer ? "; --pooling none converts the encoder alone" : "");
}

void ignore_unread_setting(Reading& reading, const JsonValue& file, std::string_view harmless) {
  ignore_unread(reading, file, harmless, kSentenceTransformers,
                reading.root.json(kSettingsFile)["__version__"]["sentence_transformers"]);
}

std::filesystem::path transformer_folder(Folder& root) {
  const std::vector<JsonValue> modules = root.json("modules.json").elements();
  if (modules.empty()) return root.path();
  if (!is_module(modules[0], "Transformer")) refuse_module(modules[0], /*follows_transformer=*/false);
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

void check_model_type(Reading& reading) {
  if (const JsonValue type = reading.root.json(kSettingsFile)["model_type"];
      type && !matches(type.text(), "SentenceTransformer|CrossEncoder"))
    type.refuse("which is not implemented; --pooling none converts the encoder alone");
}

void read_model_settings(Reading& reading) {
  const JsonValue settings = reading.root.json(kSettingsFile);
  Config& config = reading.model.config;
  if (config.head == HeadKind::kPooling || config.head == HeadKind::kClassifier)
    read_prompts(reading, settings);
  // What is cut has been normalized whole, and is not normalized again.
  if (const JsonValue kept = settings["truncate_dim"]; kept && kept.count() < config.embedding_size) {
    if (kept.count() == 0) kept.refuse("which leaves nothing of an embedding");
    config.embedding_size = kept.count();
    reading.report("truncated to", config.embedding_size, kept.name());
  }
  ignore_unread_setting(
      reading, settings,
      "prompts|default_prompt_name|activation_fn|similarity_fn_name|requirements|keep_in_fp32_modules");
}

}  // namespace enc8::tools
