#include "vocabulary/pipeline.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "text/table.h"
#include "text/unicode.h"

namespace enc8::tools::wordpiece {
namespace {

using nlohmann::json;

constexpr std::array kBertModelTypes = {"bert", "distilbert", "electra"};
constexpr std::array kBertClasses = {"BertTokenizer",           "BertTokenizerFast", "DistilBertTokenizer",
                                     "DistilBertTokenizerFast", "ElectraTokenizer",  "ElectraTokenizerFast"};
constexpr std::array kGenericClasses = {"PreTrainedTokenizerFast", "TokenizersBackend"};

template <size_t N>
bool is_among(const Setting& setting, const std::array<const char*, N>& names) {
  return std::find(names.begin(), names.end(), setting.text()) != names.end();
}

void require(const Setting& setting, const json& value) {
  if (setting.json() != value) setting.refuse();
}

void require_if_present(const Setting& setting, const json& value) {
  if (setting) require(setting, value);
}

bool has_generic_class(Folder& folder) {
  const Setting model = folder.json("config.json");
  if (const Setting name =
          folder.json("tokenizer_config.json")["tokenizer_class"].otherwise(model["tokenizer_class"])) {
    if (!is_among(name, kBertClasses) && !is_among(name, kGenericClasses)) name.refuse();
    return is_among(name, kGenericClasses);
  }
  const Setting type = model["model_type"];
  if (!type) throw Unsupported("no file gives a tokenizer_class or a model_type");
  if (!is_among(type, kBertModelTypes)) {
    throw Unsupported(type.name(), " is ", type.json(), ", whose tokenizer is not BERT's WordPiece");
  }
  return false;
}

void check_options(const Setting& config, const Setting& file) {
  // Older files give the tokenizer's own code as a list.
  const Setting code = config["auto_map"];
  if (code.json().is_array() || code["AutoTokenizer"]) code.refuse();
  require(config["fast_tokenizer_files"], nullptr);
  require_if_present(config["init_inputs"], json::array());
  require_if_present(config["split_special_tokens"], false);
  require_if_present(config["truncation_side"], "right");
  if (!config["truncation_side"]) require_if_present(file["truncation"]["direction"], "Right");
}

// BERT's class is held to this too: transformers 4 would run other stages, where 5 ignores them.
void check_stages(const Setting& file) {
  const Setting model = file["model"];
  // Early files do not name the kind of model. Only WordPiece has this field.
  if (model["type"] || !model["max_input_chars_per_word"]) require(model["type"], "WordPiece");
  require(file["normalizer"]["type"], "BertNormalizer");
  require_if_present(file["normalizer"]["clean_text"], true);
  require(file["pre_tokenizer"]["type"], "BertPreTokenizer");
}

// The one id of a special token in a template.
uint32_t template_id(const Setting& processor, const std::string& token) {
  const Setting ids = processor["special_tokens"][token]["ids"];
  if (ids.elements().size() != 1) ids.refuse();
  return ids.elements()[0].count();
}

Pipeline::Frame read_frame(const Setting& file) {
  const Setting processor = file["post_processor"];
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
    processor["single"].refuse();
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

Ids read_json_pieces(const Setting& vocab) {
  if (!vocab) throw Error(vocab.name(), " is missing");
  Ids pieces;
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

// A piece that is listed twice has the later id.
Ids read_text_pieces(const std::vector<std::string>& lines) {
  Ids pieces;
  uint32_t id = 0;
  for (const std::string& line : lines) pieces[std::string(without_trailing_space(line))] = id++;
  return pieces;
}

Sourced<bool> read_flag(const Setting& setting, const Sourced<bool>& if_absent = {true, "the default"}) {
  return setting ? Sourced<bool>{setting.flag(false), setting.name()} : if_absent;
}

}  // namespace

Pipeline read_pipeline(Folder& folder) {
  if (!folder.has("tokenizer.json") && !folder.has("vocab.txt")) {
    throw Unsupported("the checkpoint has neither tokenizer.json nor vocab.txt");
  }
  const bool generic = has_generic_class(folder);
  const Setting config = folder.json("tokenizer_config.json");
  const Setting file = folder.json("tokenizer.json");
  check_options(config, file);

  Pipeline pipeline;
  if (folder.has("tokenizer.json")) {
    check_stages(file);
    const Pipeline::Frame frame = read_frame(file);
    const Setting model = file["model"];
    pipeline.pieces = {read_json_pieces(model["vocab"]), "tokenizer.json"};
    if (generic) {
      pipeline.frame = frame;
      pipeline.continuation_prefix = model["continuing_subword_prefix"].text();
      pipeline.max_word_length = model["max_input_chars_per_word"].count();
      if (pipeline.max_word_length > text::kMaxWordLength) model["max_input_chars_per_word"].refuse();
    } else {
      require(model["continuing_subword_prefix"], pipeline.continuation_prefix);
    }
  } else if (generic) {
    throw Unsupported("a generic tokenizer_class needs tokenizer.json");
  } else {
    pipeline.pieces = {read_text_pieces(folder.lines("vocab.txt")), "vocab.txt"};
  }
  if (pipeline.pieces.value.empty()) throw Error("the vocabulary in ", pipeline.pieces.source, " is empty");

  const Setting options = generic ? file["normalizer"] : config;
  pipeline.lowercase = read_flag(options[generic ? "lowercase" : "do_lower_case"]);
  pipeline.strip_accents =
      read_flag(options["strip_accents"], {pipeline.lowercase.value, "follows the case"});
  pipeline.isolate_ideographs =
      read_flag(options[generic ? "handle_chinese_chars" : "tokenize_chinese_chars"]);

  // sentence-transformers lowers the case in a step of its own, which leaves accents alone.
  const Setting lowered = folder.json("sentence_bert_config.json")["do_lower_case"];
  if (lowered.flag(false)) pipeline.lowercase = read_flag(lowered);
  return pipeline;
}

}  // namespace enc8::tools::wordpiece
