// The padding id of any tokenizer, be it WordPiece, BPE or Unigram.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/names.h"
#include "vocabulary/added_tokens.h"
#include "vocabulary/pieces.h"
#include "vocabulary/vocabulary.h"

namespace enc8::tools {
namespace {

using Found = std::optional<Sourced<uint32_t>>;

// An object maps pieces to ids. Unigram's list has a piece and its score at each id.
Found find_piece(const JsonValue& vocab, const std::string& token) {
  if (!vocab.is_list()) {
    const JsonValue id = vocab[token];
    return id ? Found({id.count(), vocab.name()}) : std::nullopt;
  }
  uint32_t id = 0;
  for (const nlohmann::json& entry : vocab.json()) {
    if (entry.is_array() && !entry.empty() && entry[0] == token) return {{id, vocab.name()}};
    ++id;
  }
  return std::nullopt;
}

Found find_in_vocabulary(Folder& folder, const std::string& token) {
  if (folder.has("tokenizer.json")) return find_piece(folder.json("tokenizer.json")["model"]["vocab"], token);
  if (!folder.has("vocab.txt")) return find_piece(folder.json("vocab.json"), token);
  const TokenIds pieces = tokenizing::read_text_pieces(folder.lines("vocab.txt"));
  return pieces.contains(token) ? Found({pieces.at(token), "vocab.txt"}) : std::nullopt;
}

Found find_token(Folder& folder, const std::string& token) {
  if (Found piece = find_in_vocabulary(folder, token)) return piece;
  const JsonValue decoder = folder.json("tokenizer_config.json")["added_tokens_decoder"];
  for (const auto& [key, added] : decoder.members()) {
    if (tokenizing::text_of(added) == token) return {{tokenizing::parse_id(key, added), decoder.name()}};
  }
  const JsonValue list = folder.json("tokenizer.json")["added_tokens"];
  for (const JsonValue& added : list.elements()) {
    if (tokenizing::text_of(added) == token) return {{added["id"].count(), list.name()}};
  }
  return find_piece(folder.json("added_tokens.json"), token);
}

JsonValue special_token(Folder& folder, const std::string& role) {
  const JsonValue config = folder.json("tokenizer_config.json");
  if (config["added_tokens_decoder"]) return config[role];
  return folder.json("special_tokens_map.json")[role].otherwise(config[role]);
}

bool occurs_in_texts(Folder& folder, const std::string& token) {
  for (const std::string& role : alternatives("cls_token|sep_token|unk_token|bos_token|eos_token")) {
    if (const JsonValue other = special_token(folder, role); other && tokenizing::text_of(other) == token)
      return true;
  }
  return matches(token, "[CLS]|[SEP]|[UNK]|<s>|</s>|<unk>");
}

}  // namespace

bool has_tokenizer(const Folder& folder) {
  return std::ranges::any_of(
      alternatives(
          "tokenizer.json|vocab.txt|vocab.json|sentencepiece.bpe.model|spiece.model|tokenizer.model"),
      [&](const std::string& file) { return folder.has(file); });
}

std::optional<Sourced<uint32_t>> read_padding_id(Folder& folder) {
  const JsonValue named =
      special_token(folder, "pad_token").otherwise(folder.json("tokenizer.json")["padding"]["pad_token"]);
  if (named) {
    const std::string& token = tokenizing::text_of(named);
    return occurs_in_texts(folder, token) ? std::nullopt : find_token(folder, token);
  }
  // The default of BERT's classes, then that of RoBERTa's.
  const Found found = find_token(folder, "[PAD]");
  return found ? found : find_token(folder, "<pad>");
}

}  // namespace enc8::tools
