#include "vocabulary/added_tokens.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>
#include <vector>

namespace enc8::tools::tokenizing {
namespace {

constexpr std::array kStandardRoles = {"bos_token", "eos_token", "unk_token", "sep_token",
                                       "pad_token", "cls_token", "mask_token"};

struct Declaration {
  std::string text;
  AddedToken token;
};

Declaration declare(const JsonValue& token, bool special) {
  if (!token.is_object()) return {token.text(), {.normalized = !special, .special = special}};
  if (token["single_word"].flag(false)) unsupported(token["single_word"]);
  special = special || token["special"].flag(false);
  return {text_of(token),
          {.normalized = token["normalized"].flag(!special),
           .special = special,
           .strips_left = token["lstrip"].flag(false),
           .strips_right = token["rstrip"].flag(false)}};
}

struct SpecialTokens {
  std::map<std::string, JsonValue> named;
  std::vector<JsonValue> listed;
  // transformers learns of these only after it has read added_tokens.json.
  std::vector<JsonValue> listed_late;
  bool has_list = false;

  // A null takes a role away. Keys such as add_bos_token only look like roles.
  void name_from(const JsonValue& object, const char* suffix) {
    for (const auto& [key, token] : object.members()) {
      if (!key.ends_with(suffix) || token.json().is_boolean() || token.json().is_number()) continue;
      named.erase(key);
      if (token) named.emplace(key, token);
    }
  }

  void add_extras(const JsonValue& extras) {
    if (extras.is_object()) return name_from(extras, "");
    has_list = has_list || extras.is_list();
    for (const JsonValue& token : extras.elements()) listed.push_back(token);
  }
};

SpecialTokens read_special_tokens(Folder& folder, const Pipeline& pipeline) {
  const JsonValue config = folder.json("tokenizer_config.json");
  const JsonValue extras = config["extra_special_tokens"].otherwise(config["additional_special_tokens"]);

  SpecialTokens special;
  special.name_from(
      JsonValue(nlohmann::json::parse(pipeline.tokenizer_class.default_roles), "the class's defaults"),
      "_token");
  if (const JsonValue padding = folder.json("tokenizer.json")["padding"]["pad_token"]) {
    special.named.try_emplace("pad_token", padding);
  }
  for (const auto& [key, token] : config.members()) {
    // transformers takes an object without this mark for something other than a token.
    if (key.ends_with("_token") && token.is_object() && !token["__type"]) unsupported(token);
  }
  special.name_from(config, "_token");
  special.add_extras(extras);
  special.name_from(config["model_specific_special_tokens"], "");
  if (config["added_tokens_decoder"]) return special;

  const JsonValue map = folder.json("special_tokens_map.json");
  // transformers would let any other key of this file overrule tokenizer_config.json.
  for (const auto& [key, other] : map.unread("*_token|additional_special_tokens|extra_special_tokens"))
    unsupported(other);
  special.name_from(map, "_token");
  special.add_extras(map["extra_special_tokens"]);
  if (!special.has_list) {
    special.listed_late = map["additional_special_tokens"].elements();
    special.has_list = map["additional_special_tokens"].is_list();
  }
  return special;
}

// The tokens that a file gives an id, in order of it. added_tokens_decoder supersedes the older files.
std::map<uint32_t, Declaration> read_numbered_tokens(Folder& folder, const SpecialTokens& special) {
  std::set<std::string> special_texts;
  for (const char* role : kStandardRoles) {
    if (special.named.contains(role)) special_texts.insert(text_of(special.named.at(role)));
  }

  std::map<uint32_t, Declaration> numbered;
  if (const JsonValue decoder = folder.json("tokenizer_config.json")["added_tokens_decoder"]) {
    for (const auto& [key, token] : decoder.members()) {
      numbered[parse_id(key, token)] = declare(token, special_texts.contains(text_of(token)));
    }
    return numbered;
  }
  for (const JsonValue& token : special.listed) special_texts.insert(text_of(token));
  for (const auto& [text, id] : folder.json("added_tokens.json").members()) {
    numbered[id.count()] = {
        text, {.normalized = !special_texts.contains(text), .special = special_texts.contains(text)}};
  }
  for (const JsonValue& token : folder.json("tokenizer.json")["added_tokens"].elements()) {
    numbered[token["id"].count()] = declare(token, false);
  }
  return numbered;
}

// The ids in the files only order the tokens. One that is a piece has the piece's id, and others count on
// from the size of the vocabulary.
class Registry {
 public:
  explicit Registry(const Pipeline& pipeline)
      : pieces_(pipeline.pieces.value), next_id_(static_cast<uint32_t>(pipeline.piece_count)) {}

  void add(Declaration declared) {
    if (declared.text.empty()) return;
    if (const auto known = tokens_.find(declared.text); known != tokens_.end()) {
      declared.token.id = known->second.id;
    } else {
      const auto piece = pieces_.find(declared.text);
      declared.token.id = piece != pieces_.end() ? piece->second : next_id_++;
    }
    // Repeated lines in vocab.txt make the count fall short. Hugging Face then loses one of the two tokens.
    if (texts_.try_emplace(declared.token.id, declared.text).first->second != declared.text) {
      throw Unsupported("two special or added tokens have the id ", declared.token.id);
    }
    tokens_[declared.text] = declared.token;
  }

  // Hugging Face would make up an id for a token that has none, but the model never saw that one.
  void add_special(const JsonValue& token, bool has_role, bool strips_left = false) {
    const std::string& text = text_of(token);
    if (has_role && tokens_.contains(text)) tokens_.at(text).special = true;
    if (text.empty() || tokens_.contains(text)) return;
    if (!pieces_.contains(text)) throw Unsupported(token.name(), " is \"", text, "\", which has no id");
    // The default depends on the file and the key that declare it.
    if (token.is_object() && !token["normalized"] && !has_role) unsupported(token);
    Declaration declared = declare(token, true);
    if (!token.is_object()) declared.token.strips_left = strips_left;
    add(declared);
  }

  const std::map<std::string, AddedToken>& tokens() const { return tokens_; }

 private:
  const TokenIds& pieces_;
  uint32_t next_id_;
  std::map<std::string, AddedToken> tokens_;
  std::map<uint32_t, std::string> texts_;
};

// The special tokens that a class lists if no file lists any.
std::vector<std::string> default_extras(const JsonValue& config, const Pipeline& pipeline) {
  if (pipeline.is(TokenizerClass::kCamembert)) return {"<s>NOTUSED", "</s>NOTUSED", "<unk>NOTUSED"};
  if (!pipeline.is(TokenizerClass::kT5)) return {};
  const JsonValue given = config["extra_ids"];
  if (given && given.count() > pipeline.piece_count) unsupported(given);
  std::vector<std::string> extras(given ? given.count() : 100);
  for (size_t i = 0; i < extras.size(); ++i) extras[i] = "<extra_id_" + std::to_string(i) + ">";
  return extras;
}

}  // namespace

const std::string& text_of(const JsonValue& token) {
  return token.is_object() ? token["content"].text() : token.text();
}

uint32_t parse_id(const std::string& key, const JsonValue& token) {
  uint32_t id = 0;
  const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), id);
  if (error != std::errc{} || end != key.data() + key.size())
    throw Error(token.name(), " must have an id as its key");
  return id;
}

AddedTokens read_added_tokens(Folder& folder, const Pipeline& pipeline) {
  const SpecialTokens special = read_special_tokens(folder, pipeline);
  Registry registry(pipeline);
  if (pipeline.is(TokenizerClass::kGeneric)) {
    for (const JsonValue& token : folder.json("tokenizer.json")["added_tokens"].elements())
      registry.add(declare(token, false));
  }
  for (const auto& [id, declared] : read_numbered_tokens(folder, special)) registry.add(declared);

  AddedTokens added;
  const bool mask_strips = pipeline.is(TokenizerClass::kMpnet) || pipeline.is(TokenizerClass::kCamembert);
  for (const auto& [role, token] : special.named) {
    registry.add_special(token, true, mask_strips && role == "mask_token");
    added.roles[role] = text_of(token);
  }
  for (const JsonValue& token : special.listed) registry.add_special(token, false);
  for (const JsonValue& token : special.listed_late) registry.add_special(token, false);
  for (const std::string& text : default_extras(folder.json("tokenizer_config.json"), pipeline)) {
    if (!special.has_list && !registry.tokens().contains(text)) registry.add({text, {.special = true}});
  }
  added.by_text = registry.tokens();
  return added;
}

}  // namespace enc8::tools::tokenizing
