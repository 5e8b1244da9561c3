#include "vocabulary/pipeline.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/names.h"
#include "vocabulary/pieces.h"
#include "vocabulary/sentence_settings.h"
#include "vocabulary/stages.h"

namespace enc8::tools::tokenizing {
namespace {

Sourced<bool> read_passes_token_types(const JsonValue& inputs, const Sourced<TokenizerClass>& chosen) {
  if (inputs) {
    const auto is_types = [](const JsonValue& input) { return input.text() == "token_type_ids"; };
    return {std::ranges::any_of(inputs.elements(), is_types), inputs.name()};
  }
  const char* change = " (transformers 4 passed them; to do so, list them in model_input_names)";
  return {chosen.value.passes_token_types,
          chosen.source + (chosen.value.family == TokenizerClass::kGeneric ? change : "")};
}

void check_options(const JsonValue& config, const JsonValue& file) {
  // Older files give the tokenizer's own code as a list.
  const JsonValue code = config["auto_map"];
  if (code.is_list() || code["AutoTokenizer"]) unsupported(code);
  // Each of these takes the place of a file, or of a part of one.
  for (const std::string& key : alternatives("fast_tokenizer_files|gguf_file|vocab|merges|post_processor|"
                                             "tokenizer_truncation|tokenizer_padding")) {
    require_value(config[key], "null");
  }
  require_if_present(file["version"], R"("1.0")");
  require_if_present(config["init_inputs"], "[]");
  require_if_present(config["split_special_tokens"], "false");
  require_if_present(config["fix_mistral_regex"], "false");
  require_if_present(config["truncation_side"], R"("right")");
  if (!config["truncation_side"]) require_if_present(file["truncation"]["direction"], R"("Right")");
}

// sentence-transformers wraps each text in a chat template, unless its own settings say what the model takes.
void check_chat_template(Folder& folder) {
  if (sentence_settings(folder)) return;
  require_value(folder.json("tokenizer_config.json")["chat_template"], "null");
  if (folder.has("chat_template.jinja")) throw Unsupported("chat_template.jinja is not supported");
}

Sourced<bool> read_flag(const JsonValue& setting, const Sourced<bool>& if_absent = {true, "the default"}) {
  return setting ? Sourced<bool>{setting.flag(false), setting.name()} : if_absent;
}

bool choose(Pipeline& pipeline, const Sourced<bool>& flag, const char* on, const char* off) {
  pipeline.choices.push_back({flag.value ? on : off, flag.source});
  return flag.value;
}

// sentence-transformers lowers the case in a step of its own, which leaves accents alone.
void choose_case(Folder& folder, Pipeline& pipeline, const Sourced<bool>& own) {
  const JsonValue lowered = sentence_settings(folder)["do_lower_case"];
  pipeline.settings.lowercase =
      choose(pipeline, lowered.flag(false) ? read_flag(lowered) : own, "uncased", "cased");
}

// BERT's classes are held to the file's stages too: transformers 4 would run others, where 5 ignores them.
void check_bert_file(const JsonValue& file, const Pipeline& pipeline) {
  require_value(file["model"]["continuing_subword_prefix"], R"("##")");
  text::Settings own;
  read_post_processor(file["post_processor"], own);
  const bool bert = pipeline.is(TokenizerClass::kBert);
  const text::Frame& frame = own.frame;
  if (frame.opening.size() != 1 || frame.closing.size() != 1 || frame.between.size() != (bert ? 1 : 2) ||
      (bert && frame.second_type != 1)) {
    throw Unsupported(file["post_processor"].name(),
                      " does not frame a text or a pair as its tokenizer_class does");
  }
}

void read_word_piece(Folder& folder, Pipeline& pipeline) {
  const JsonValue file = folder.json("tokenizer.json");
  const bool generic = pipeline.is(TokenizerClass::kGeneric);
  text::Settings& settings = pipeline.settings;
  if (file) check_word_piece_stages(file);
  if (generic) {
    const JsonValue model = file["model"];
    pipeline.unknown_token = model["unk_token"].text();
    pipeline.continuation_prefix = model["continuing_subword_prefix"].text();
    settings.max_word_length = model["max_input_chars_per_word"].count();
    if (settings.max_word_length > text::kMaxWordLength) unsupported(model["max_input_chars_per_word"]);
  } else {
    if (file) check_bert_file(file, pipeline);
    settings.max_word_length = 100;
    settings.trim_offsets = pipeline.is(TokenizerClass::kMpnet);
  }

  const JsonValue options = generic ? file["normalizer"] : folder.json("tokenizer_config.json");
  const Sourced<bool> lowercase = read_flag(options[generic ? "lowercase" : "do_lower_case"]);
  choose_case(folder, pipeline, lowercase);
  settings.strip_accents =
      choose(pipeline, read_flag(options["strip_accents"], {lowercase.value, "follows the case"}),
             "accents stripped", "accents kept");
  settings.isolate_ideographs =
      choose(pipeline, read_flag(options[generic ? "handle_chinese_chars" : "tokenize_chinese_chars"]),
             "CJK split", "CJK not split");
}

// Every byte must be a piece, so what BPE does about unknown ones is of no concern.
void read_generic_stages(const JsonValue& file, Pipeline& pipeline) {
  const JsonValue model = file["model"];
  if (pipeline.settings.kind == text::Kind::kBytePairs) {
    require_if_present(model["dropout"], "0");
    require_if_present(model["continuing_subword_prefix"], R"("")");
    require_if_present(model["end_of_word_suffix"], R"("")");
    pipeline.ignores_merges = model["ignore_merges"].flag(false);
  } else {
    require_if_present(model["byte_fallback"], "false");
    if (!model["unk_id"]) unsupported(model["unk_id"]);
    pipeline.settings.unknown_id = model["unk_id"].count();
  }
  read_normalizer(file["normalizer"], pipeline);
  read_pre_tokenizer(file["pre_tokenizer"], pipeline);
}

// Returns whether a space is added. Of the file's normalizer, SentencePiece's classes keep only the rules.
Sourced<bool> rebuild_stages(Folder& folder, Pipeline& pipeline) {
  const JsonValue config = folder.json("tokenizer_config.json");
  const JsonValue prefix = config["add_prefix_space"];
  text::Settings& settings = pipeline.settings;
  settings.normalization = text::Normalization::kNone;
  if (pipeline.is(TokenizerClass::kRoberta)) {
    settings.trim_offsets = config["trim_offsets"].flag(true);
    settings.keep_first_space = prefix.flag(false);
    return read_flag(prefix, {false, "the default"});
  }

  settings.drop_spaces = true;
  for (const JsonValue& step : steps_of(folder.json("tokenizer.json")["normalizer"], "normalizers")) {
    if (step["type"].json() != "Precompiled") continue;
    settings.normalization = text::Normalization::kRules;
    pipeline.rules = read_rules(step["precompiled_charsmap"]);
    break;
  }
  if (pipeline.is(TokenizerClass::kT5)) return {true, "T5's class"};
  // A null counts as false.
  return config.json().contains("add_prefix_space") ? Sourced<bool>{prefix.flag(false), prefix.name()}
                                                    : read_flag(prefix);
}

void read_subword_stages(Folder& folder, Pipeline& pipeline, const std::string& class_source) {
  text::Settings& settings = pipeline.settings;
  const bool generic = pipeline.is(TokenizerClass::kGeneric);
  if (generic) read_generic_stages(folder.json("tokenizer.json"), pipeline);
  const std::string source = generic ? "tokenizer.json" : class_source;
  const Sourced<bool> prefix =
      generic ? Sourced<bool>{settings.add_prefix_space, source} : rebuild_stages(folder, pipeline);

  constexpr const char* kNormalizations[] = {"BERT's normalization", "not normalized", "NFC", "NFKC",
                                             "SentencePiece's normalization"};
  pipeline.choices.push_back({kNormalizations[static_cast<size_t>(settings.normalization)], source});
  choose_case(folder, pipeline, {settings.lowercase, source});
  settings.add_prefix_space = choose(pipeline, prefix, "a space added before a text", "no space added");
}

text::Kind kind_of(TokenizerClass::Family family) {
  if (family == TokenizerClass::kBert || family == TokenizerClass::kMpnet) return text::Kind::kWordPiece;
  return family == TokenizerClass::kRoberta ? text::Kind::kBytePairs : text::Kind::kUnigram;
}

}  // namespace

Pipeline read_pipeline(Folder& folder, const std::string& model_type) {
  if (!has_tokenizer(folder)) throw Unsupported("the checkpoint has neither tokenizer.json nor vocab.txt");
  const Sourced<TokenizerClass> chosen = read_class(folder, model_type);
  const JsonValue config = folder.json("tokenizer_config.json");
  const JsonValue file = folder.json("tokenizer.json");
  check_options(config, file);
  check_chat_template(folder);

  Pipeline pipeline;
  pipeline.tokenizer_class = chosen.value;
  text::Settings& settings = pipeline.settings;
  if (pipeline.is(TokenizerClass::kGeneric)) {
    if (!file) throw Unsupported("a generic tokenizer_class needs tokenizer.json");
    settings.kind = read_kind(file["model"]);
    read_post_processor(file["post_processor"], settings);
  } else {
    settings.kind = kind_of(chosen.value.family);
    if (file && read_kind(file["model"]) != settings.kind) {
      throw Unsupported(file["model"]["type"].statement(), ", which does not go with ", chosen.source);
    }
    settings.frame.second_type = pipeline.is(TokenizerClass::kBert) ? 1 : 0;
  }
  const Sourced<bool> passes = read_passes_token_types(config["model_input_names"], chosen);
  pipeline.passes_token_types =
      settings.frame.second_type == 1 ? passes : Sourced<bool>{false, "the tokenizer's template"};

  if (settings.kind == text::Kind::kWordPiece) {
    read_word_piece(folder, pipeline);
  } else {
    read_subword_stages(folder, pipeline, chosen.source);
  }
  read_pieces(folder, pipeline);
  return pipeline;
}

}  // namespace enc8::tools::tokenizing
