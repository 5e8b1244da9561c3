#include "engine/facts.h"

#include <sstream>

#include "engine/engine.h"
#include "import/float_model.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

template <class Enum>
const char* name_of(Enum value, std::initializer_list<const char*> names) {
  return names.begin()[static_cast<size_t>(value)];
}

}  // namespace

nlohmann::ordered_json describe(const Model& model) {
  const Config& config = model.config();
  nlohmann::ordered_json facts = {
      {"format_version", model.format_version()},
      {"file_bytes", model.bytes().size()},
      {"family", printable(model.family())},
      {"width", config.width},
      {"heads", config.heads},
      {"head_size", config.head_size},
      {"hidden", config.hidden},
      {"layers", config.layers},
      {"bits", config.bits},
      {"activation", activation_name(config.activation)},
      {"norm", config.pre_norm ? "pre" : "post"},
      {"final_norm", config.final_norm},
      {"epsilon",
       std::stod((std::ostringstream() << config.epsilon).str())},  // without a float's stray digits
      {"input", name_of(config.input, {"features", "token ids", "pixels", "log-mel"})},
      {"head", name_of(config.head, {"none", "pooling", "classifier", "detector", "token classifier",
                                     "question answering"})},
      {"tokenizer", model.has_tokenizer()}};
  for (const auto& [key, holds] :
       {std::pair("gated", config.gated), std::pair("rms_norm", config.rms_norm),
        std::pair("rotary", config.rotary), std::pair("relative_bias", config.relative_bias)}) {
    if (holds) facts[key] = true;
  }
  if (config.input == InputKind::kFeatures) {
    facts["positions"] =
        config.feature_stage ? "its own" : name_of(config.positions, {"optional", "2-D sine", "2-D learned"});
    facts["layout"] = name_of(config.layout, {"unstated", "sequence first", "batch first"});
  }
  if (config.head == HeadKind::kClassifier)
    facts["scoring"] = name_of(config.scoring, {"softmax", "sigmoid", "identity"});
  for (size_t i = 0; i < config.prompts; ++i) {
    const Prompt prompt = model.prompt(i);
    facts["prompts"][printable(prompt.name)] = printable(prompt.text);
    if (prompt.is_default) facts["default_prompt"] = printable(prompt.name);
  }
  if (config.padding_id >= 0) facts["padding_id"] = config.padding_id;

  // A tokenizer's limit is the one that texts meet, and can be below what the model has positions for.
  const size_t max_tokens =
      model.has_tokenizer() ? require(Tokenizer::open(model)).max_tokens() : config.max_tokens;
  const std::pair<const char*, size_t> sizes[] = {
      {"max_tokens", max_tokens},
      {"max_positions", config.input == InputKind::kTokens ? config.max_tokens : 0},
      {"prefix_tokens", config.prefix_tokens},
      {"vocabulary", config.vocabulary},
      {"token_types", config.token_types},
      {"channels", config.channels},
      {"image_height", config.image_height},
      {"image_width", config.image_width},
      {"mel_bins", config.mel_bins},
      {"mel_frames", config.mel_frames},
      {"embedding_size", config.embedding_size},
      {"window", config.window},
      {"labels", config.labels},
      {"queries", config.queries},
      {"shortest_side", config.shortest_side},
      {"longest_side", config.longest_side}};
  for (const auto& [key, size] : sizes) {
    if (size != 0) facts[key] = size;
  }
  return facts;
}

}  // namespace enc8::tools
