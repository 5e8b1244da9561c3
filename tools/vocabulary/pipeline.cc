#include "vocabulary/pipeline.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string_view>

#include "io/names.h"
#include "text/table.h"
#include "text/unicode.h"
#include "vocabulary/sentence_settings.h"

namespace enc8::tools::wordpiece {
namespace {

using nlohmann::json;

struct TokenizerClass {
  std::string_view names;
  bool generic;
  bool passes_token_types;
};

// In transformers 4, the generic class passed token types too.
constexpr TokenizerClass kClasses[] = {
    {"BertTokenizer|BertTokenizerFast|ElectraTokenizer|ElectraTokenizerFast", false, true},
    {"DistilBertTokenizer|DistilBertTokenizerFast", false, false},
    {"PreTrainedTokenizerFast|TokenizersBackend", true, false}};

void require(const JsonValue& setting, const json& value) {
  if (setting.json() != value) unsupported(setting);
}

void require_if_present(const JsonValue& setting, const json& value) {
  if (setting) require(setting, value);
}

Sourced<TokenizerClass> read_class(Folder& folder, const std::string& model_type) {
  const JsonValue model = folder.json("config.json");
  if (const JsonValue name =
          folder.json("tokenizer_config.json")["tokenizer_class"].otherwise(model["tokenizer_class"])) {
    for (const TokenizerClass& known : kClasses) {
      if (matches(name.text(), known.names)) return {known, name.name()};
    }
    unsupported(name);
  }
  const std::string type = model["model_type"] ? model["model_type"].text() : model_type;
  if (type.empty()) throw Unsupported("no file gives a tokenizer_class or a model_type");
  if (!matches(type, "bert|distilbert|electra"))
    throw Unsupported("the tokenizer of the model_type ", type, " is not BERT's WordPiece");
  return {kClasses[0], "BERT's tokenizer"};
}

Sourced<bool> read_passes_token_types(const JsonValue& inputs, const Sourced<TokenizerClass>& kind) {
  if (inputs) {
    const auto is_types = [](const JsonValue& input) { return input.text() == "token_type_ids"; };
    return {std::ranges::any_of(inputs.elements(), is_types), inputs.name()};
  }
  const char* change = " (transformers 4 passed them; to do so, list them in model_input_names)";
  return {kind.value.passes_token_types, kind.source + (kind.value.generic ? change : "")};
}

void check_options(const JsonValue& config, const JsonValue& file) {
  // Older files give the tokenizer's own code as a list.
  const JsonValue code = config["auto_map"];
  if (code.is_list() || code["AutoTokenizer"]) unsupported(code);
  // Each of these takes the place of a file, or of a part of one.
  for (const std::string& key : alternatives(
           "fast_tokenizer_files|gguf_file|vocab|post_processor|tokenizer_truncation|tokenizer_padding")) {
    require(config[key], nullptr);
  }
  require_if_present(file["version"], "1.0");
  require_if_present(config["init_inputs"], json::array());
  require_if_present(config["split_special_tokens"], false);
  require_if_present(config["truncation_side"], "right");
  if (!config["truncation_side"]) require_if_present(file["truncation"]["direction"], "Right");
}

// sentence-transformers wraps each text in a chat template, unless its own settings say what the model takes.
void check_chat_template(Folder& folder) {
  if (sentence_settings(folder)) return;
  require(folder.json("tokenizer_config.json")["chat_template"], nullptr);
  if (folder.has("chat_template.jinja")) throw Unsupported("chat_template.jinja is not supported");
}

// BERT's class is held to this too: transformers 4 would run other stages, where 5 ignores them.
void check_stages(const JsonValue& file) {
  const JsonValue model = file["model"];
  // Early files do not name the kind of model. Only WordPiece has this field.
  if (model["type"] || !model["max_input_chars_per_word"]) require(model["type"], "WordPiece");
  require(file["normalizer"]["type"], "BertNormalizer");
  require_if_present(file["normalizer"]["clean_text"], true);
  require(file["pre_tokenizer"]["type"], "BertPreTokenizer");
}

// The one id of a special token in a template.
uint32_t template_id(const JsonValue& processor, const std::string& token) {
  const JsonValue ids = processor["special_tokens"][token]["ids"];
  if (ids.elements().size() != 1) unsupported(ids);
  return ids.elements()[0].count();
}

Pipeline::Frame read_frame(const JsonValue& file) {
  const JsonValue processor = file["post_processor"];
  const std::string unknown = file["model"]["unk_token"].text();
  if (processor["type"].json() == "BertProcessing") {
    const auto start = processor["cls"].elements();
    const auto separator = processor["sep"].elements();
    if (start.size() != 2 || separator.size() != 2)
      throw Error(processor.name(), " must give a token and an id for cls and sep");
    return {start[1].count(), separator[1].count(), unknown};
  }

  require(processor["type"], "TemplateProcessing");
  const auto single = processor["single"].elements();
  if (single.size() != 3 || !single[0]["SpecialToken"] || !single[2]["SpecialToken"])
    unsupported(processor["single"]);
  const std::string start = single[0]["SpecialToken"]["id"].text();
  const std::string separator = single[2]["SpecialToken"]["id"].text();
  const auto item = [](const char* kind, const std::string& id, int type) {
    return json{{kind, {{"id", id}, {"type_id", type}}}};
  };
  json expected = {item("SpecialToken", start, 0), item("Sequence", "A", 0),
                   item("SpecialToken", separator, 0)};
  require(processor["single"], expected);
  expected.push_back(item("Sequence", "B", 1));
  expected.push_back(item("SpecialToken", separator, 1));
  require(processor["pair"], expected);
  return {template_id(processor, start), template_id(processor, separator), unknown};
}

TokenIds read_json_pieces(const JsonValue& vocab) {
  if (!vocab) throw Error(vocab.name(), " is missing");
  TokenIds pieces;
  for (const auto& [piece, id] : vocab.members()) pieces.emplace(piece, id.count());
  return pieces;
}

std::string_view without_trailing_space(std::string_view line) {
  size_t end = 0;
  text::Utf8Cursor cursor(line);
  for (text::Symbol symbol = cursor.next(); symbol.is_character(); symbol = cursor.next()) {
    if (!text::is_space(symbol.character())) end = cursor.offset();
  }
  return line.substr(0, end);
}

Sourced<bool> read_flag(const JsonValue& setting, const Sourced<bool>& if_absent = {true, "the default"}) {
  return setting ? Sourced<bool>{setting.flag(false), setting.name()} : if_absent;
}

}  // namespace

TokenIds read_text_pieces(const std::vector<std::string>& lines) {
  TokenIds pieces;
  uint32_t id = 0;
  for (const std::string& line : lines) pieces[std::string(without_trailing_space(line))] = id++;
  return pieces;
}

Pipeline read_pipeline(Folder& folder, const std::string& model_type) {
  if (!folder.has("tokenizer.json") && !folder.has("vocab.txt")) {
    throw Unsupported("the checkpoint has neither tokenizer.json nor vocab.txt");
  }
  const Sourced<TokenizerClass> kind = read_class(folder, model_type);
  const bool generic = kind.value.generic;
  const JsonValue config = folder.json("tokenizer_config.json");
  const JsonValue file = folder.json("tokenizer.json");
  check_options(config, file);
  check_chat_template(folder);

  Pipeline pipeline;
  pipeline.passes_token_types = read_passes_token_types(config["model_input_names"], kind);
  if (folder.has("tokenizer.json")) {
    check_stages(file);
    const Pipeline::Frame frame = read_frame(file);
    const JsonValue model = file["model"];
    pipeline.pieces = {read_json_pieces(model["vocab"]), "tokenizer.json"};
    if (generic) {
      pipeline.frame = frame;
      pipeline.continuation_prefix = model["continuing_subword_prefix"].text();
      pipeline.max_word_length = model["max_input_chars_per_word"].count();
      if (pipeline.max_word_length > text::kMaxWordLength) unsupported(model["max_input_chars_per_word"]);
    } else {
      require(model["continuing_subword_prefix"], pipeline.continuation_prefix);
    }
  } else if (generic) {
    throw Unsupported("a generic tokenizer_class needs tokenizer.json");
  } else {
    pipeline.pieces = {read_text_pieces(folder.lines("vocab.txt")), "vocab.txt"};
  }
  if (pipeline.pieces.value.empty()) throw Error("the vocabulary in ", pipeline.pieces.source, " is empty");

  const JsonValue options = generic ? file["normalizer"] : config;
  pipeline.lowercase = read_flag(options[generic ? "lowercase" : "do_lower_case"]);
  pipeline.strip_accents =
      read_flag(options["strip_accents"], {pipeline.lowercase.value, "follows the case"});
  pipeline.isolate_ideographs =
      read_flag(options[generic ? "handle_chinese_chars" : "tokenize_chinese_chars"]);

  // sentence-transformers lowers the case in a step of its own, which leaves accents alone.
  const JsonValue lowered = sentence_settings(folder)["do_lower_case"];
  if (lowered.flag(false)) pipeline.lowercase = read_flag(lowered);
  return pipeline;
}

}  // namespace enc8::tools::wordpiece
