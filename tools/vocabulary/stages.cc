#include "vocabulary/stages.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace enc8::tools::tokenizing {
namespace {

using text::Kind;
using text::Normalization;

bool has_type(const JsonValue& step, const char* type) { return step["type"].json() == type; }

// Goes through the steps of a stage, which must come in the order in which they are asked for.
class Steps {
 public:
  Steps(const JsonValue& stage, const char* list) : stage_(stage), steps_(steps_of(stage, list)) {}

  const JsonValue* take(const char* type) {
    return next_ < steps_.size() && has_type(steps_[next_], type) ? &steps_[next_++] : nullptr;
  }

  const JsonValue& take_required(const char* type) {
    const JsonValue* step = take(type);
    if (!step) unsupported((next_ < steps_.size() ? steps_[next_] : stage_)["type"]);
    return *step;
  }

  void finish() const {
    if (next_ < steps_.size()) unsupported(steps_[next_]["type"]);
  }

 private:
  JsonValue stage_;
  std::vector<JsonValue> steps_;
  size_t next_ = 0;
};

void read_strip(Steps& steps, text::Settings& settings) {
  if (const JsonValue* strip = steps.take("Strip")) {
    settings.strip_left |= (*strip)["strip_left"].flag(false);
    settings.strip_right |= (*strip)["strip_right"].flag(false);
  }
}

// Of all patterns, only the one that SentencePiece's models come with.
char32_t read_joined_spaces(const JsonValue& replace) {
  require_value(replace["pattern"], R"({"Regex": " {2,}"})");
  if (replace["content"].text() == " ") return ' ';
  require_value(replace["content"], R"("\u2581")");
  return text::kMetaspace;
}

void read_metaspace(const JsonValue& metaspace, text::Settings& settings) {
  require_value(metaspace["replacement"], R"("\u2581")");
  require_if_present(metaspace["split"], "true");
  const JsonValue scheme = metaspace["prepend_scheme"];
  settings.add_prefix_space = scheme.json() != "never";
  if (!settings.add_prefix_space) return;
  require_if_present(scheme, R"("always")");
  require_if_present(metaspace["add_prefix_space"], "true");
}

void append_id(text::SpecialIds& special, const JsonValue& id, const JsonValue& whole) {
  if (special.count == text::SpecialIds::kCapacity) unsupported(whole);
  special.ids[special.count++] = static_cast<int32_t>(id.count());
}

// A template's special ids, parted at its texts. All has type 0, but that a second text and what follows
// it may have type 1.
std::vector<text::SpecialIds> read_template(const JsonValue& processor, const char* key,
                                            int32_t& second_type) {
  const JsonValue items = processor[key];
  std::vector<text::SpecialIds> parts(1);
  uint32_t type = 0;
  for (const JsonValue& item : items.elements()) {
    const JsonValue entry = item["Sequence"].otherwise(item["SpecialToken"]);
    if (item["Sequence"]) {
      if (entry["id"].text() != (parts.size() == 1 ? "A" : "B")) unsupported(items);
      if (parts.size() == 2) type = std::min(entry["type_id"].count(), uint32_t{1});
      parts.emplace_back();
    } else {
      for (const JsonValue& id : processor["special_tokens"][entry["id"].text()]["ids"].elements())
        append_id(parts.back(), id, items);
    }
    if (entry["type_id"].count() != type) unsupported(items);
  }
  second_type = static_cast<int32_t>(type);
  return parts;
}

text::Frame read_template_frame(const JsonValue& processor) {
  int32_t second_type = 0;
  const auto single = read_template(processor, "single", second_type);
  // An empty text must have a token.
  if (single.size() != 2 || single[0].size() + single[1].size() == 0) unsupported(processor["single"]);
  const auto pair = read_template(processor, "pair", second_type);
  if (pair.size() != 3 || !std::ranges::equal(pair[0], single[0]) || !std::ranges::equal(pair[2], single[1]))
    unsupported(processor["pair"]);
  return {pair[0], pair[1], pair[2], second_type};
}

text::Frame read_fixed_frame(const JsonValue& processor, bool roberta) {
  const auto start = processor["cls"].elements();
  const auto separator = processor["sep"].elements();
  if (start.size() != 2 || separator.size() != 2)
    throw Error(processor.name(), " must give a token and an id for cls and sep");
  text::Frame frame = {.second_type = roberta ? 0 : 1};
  append_id(frame.opening, start[1], processor);
  append_id(frame.closing, separator[1], processor);
  frame.between = frame.closing;
  if (roberta) append_id(frame.between, separator[1], processor);
  return frame;
}

void read_trimming(const JsonValue& step, text::Settings& settings) {
  if (!step["trim_offsets"].flag(true)) return;
  if (settings.trim_offsets) unsupported(step["trim_offsets"]);  // a second time
  settings.trim_offsets = true;
  settings.keep_first_space = step["add_prefix_space"].flag(true);
}

}  // namespace

Kind read_kind(const JsonValue& model) {
  // Early files do not name it.
  const bool named = static_cast<bool>(model["type"]);
  if (named ? has_type(model, "WordPiece") : static_cast<bool>(model["max_input_chars_per_word"]))
    return Kind::kWordPiece;
  if (named ? has_type(model, "BPE") : model["merges"].is_list()) return Kind::kBytePairs;
  if (named ? has_type(model, "Unigram") : model["vocab"].is_list()) return Kind::kUnigram;
  unsupported(model["type"]);
}

std::vector<JsonValue> steps_of(const JsonValue& stage, const char* list) {
  if (!stage) return {};
  if (!has_type(stage, "Sequence")) return {stage};
  std::vector<JsonValue> steps;
  for (const JsonValue& inner : stage[list].elements()) {
    for (const JsonValue& step : steps_of(inner, list)) steps.push_back(step);
  }
  return steps;
}

void check_word_piece_stages(const JsonValue& file) {
  require_value(file["normalizer"]["type"], R"("BertNormalizer")");
  require_if_present(file["normalizer"]["clean_text"], "true");
  require_value(file["pre_tokenizer"]["type"], R"("BertPreTokenizer")");
}

void read_normalizer(const JsonValue& normalizer, Pipeline& pipeline) {
  text::Settings& settings = pipeline.settings;
  Steps steps(normalizer, "normalizers");
  settings.lowercase = steps.take("Lowercase") != nullptr;
  if (const JsonValue* precompiled = steps.take("Precompiled")) {
    settings.normalization = Normalization::kRules;
    pipeline.rules = read_rules((*precompiled)["precompiled_charsmap"]);
  } else {
    settings.normalization = steps.take("NFC")    ? Normalization::kNfc
                             : steps.take("NFKC") ? Normalization::kNfkc
                                                  : Normalization::kNone;
  }
  read_strip(steps, settings);
  if (const JsonValue* replace = steps.take("Replace")) settings.joined_spaces = read_joined_spaces(*replace);
  // Spaces that are joined into a space are stripped all the same.
  if (settings.joined_spaces == ' ') read_strip(steps, settings);
  steps.finish();
}

void read_pre_tokenizer(const JsonValue& pre_tokenizer, Pipeline& pipeline) {
  text::Settings& settings = pipeline.settings;
  Steps steps(pre_tokenizer, "pretokenizers");
  if (settings.kind == Kind::kBytePairs) {
    const JsonValue& byte_level = steps.take_required("ByteLevel");
    require_if_present(byte_level["use_regex"], "true");
    settings.add_prefix_space = byte_level["add_prefix_space"].flag(true);
  } else {
    settings.drop_spaces = steps.take("WhitespaceSplit") != nullptr;
    read_metaspace(steps.take_required("Metaspace"), settings);
  }
  steps.finish();
}

void read_post_processor(const JsonValue& post_processor, text::Settings& settings) {
  Steps steps(post_processor, "processors");
  if (const JsonValue* byte_level = steps.take("ByteLevel")) read_trimming(*byte_level, settings);
  if (const JsonValue* bert = steps.take("BertProcessing")) {
    settings.frame = read_fixed_frame(*bert, false);
  } else if (const JsonValue* roberta = steps.take("RobertaProcessing")) {
    settings.frame = read_fixed_frame(*roberta, true);
    read_trimming(*roberta, settings);
  } else {
    settings.frame = read_template_frame(steps.take_required("TemplateProcessing"));
  }
  steps.finish();
}

}  // namespace enc8::tools::tokenizing
