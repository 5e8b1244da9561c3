#include "vocabulary/pack.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "io/names.h"
#include "text/normalizer.h"
#include "vocabulary/dictionary.h"
#include "vocabulary/pack_pieces.h"

namespace enc8::tools::tokenizing {
namespace {

void pack_rules(const Rules& rules, TokenizerTable& table) {
  std::vector<std::string> keys;
  std::vector<std::string> replacements;
  TokenIds numbers;
  for (const auto& [key, replacement] : rules) {
    numbers.emplace(key, static_cast<uint32_t>(keys.size()));
    keys.push_back(key);
    replacements.push_back(replacement);
  }
  table.rules = pack_dictionary(keys, numbers);
  table.replacements = pack_dictionary(replacements);
}

std::string normalize(std::string_view token, const TokenizerTable& table) {
  text::Table steps;
  static_cast<text::Settings&>(steps) = table;
  steps.rules = {{table.rules.text, table.rules.ends}, table.rules.trie};
  steps.replacements = {table.replacements.text, table.replacements.ends};
  std::string normalized;
  text::Normalizer cursor(steps, token);
  for (text::Symbol symbol = cursor.next(); symbol.is_character(); symbol = cursor.next()) {
    std::array<char, text::kMaxUtf8Bytes> bytes;
    normalized.append(bytes.data(), text::write_utf8(symbol.character(), bytes.data()));
  }
  return normalized;
}

// Hugging Face would find such a token in the very spaces that rstrip has taken.
void check_right_stripping(const TokenIds& tokens, const TokenizerTable& table) {
  const auto strips = [&](const auto& token) {
    return std::ranges::binary_search(table.right_stripping_ids, token.second);
  };
  if (std::ranges::none_of(tokens, strips)) return;
  for (const auto& [token, id] : tokens) {
    if (text::is_space(text::Utf8Cursor(token).next())) {
      throw Unsupported("rstrip is not supported beside the added token \"", token,
                        "\", which starts with white space");
    }
  }
}

void pack_added_tokens(const Pipeline& pipeline, const AddedTokens& added, TokenizerTable& table) {
  // A piece that is listed twice is special under both ids.
  for (uint32_t id = 0; id < pipeline.scored_pieces.size(); ++id) {
    const auto token = added.by_text.find(pipeline.scored_pieces[id].first);
    if (token != added.by_text.end() && token->second.special && token->second.id != id)
      table.special_ids.push_back(id);
  }
  for (const auto& [content, token] : added.by_text) {
    const std::string pattern = token.normalized ? normalize(content, table) : content;
    if (pattern.size() > text::kMaxAddedTokenBytes) {
      throw Unsupported("the added token with id ", token.id, " has more than ", text::kMaxAddedTokenBytes,
                        " bytes");
    }
    TokenIds& tokens = token.normalized ? table.normalized_tokens : table.verbatim_tokens;
    if (pattern.empty() || !tokens.emplace(pattern, token.id).second) {
      throw Unsupported("the added token \"", content,
                        "\", once normalized, is empty or the same as another");
    }
    if (token.special) table.special_ids.push_back(token.id);
    if (token.strips_left) table.left_stripping_ids.push_back(token.id);
    if (token.strips_right) table.right_stripping_ids.push_back(token.id);
  }
  for (auto* ids : {&table.special_ids, &table.left_stripping_ids, &table.right_stripping_ids})
    std::sort(ids->begin(), ids->end());
  check_right_stripping(table.verbatim_tokens, table);
  check_right_stripping(table.normalized_tokens, table);
}

bool has_role(const AddedTokens& added, const std::string& role) {
  return added.roles.contains(role) && !added.roles.at(role).empty();
}

const std::string& text_of_role(const AddedTokens& added, const std::string& role) {
  if (!has_role(added, role)) throw Unsupported("the tokenizer has no ", role);
  return added.roles.at(role);
}

text::SpecialIds ids_of_roles(const AddedTokens& added, std::string_view roles) {
  text::SpecialIds special;
  if (roles.empty()) return special;
  for (const std::string& role : alternatives(roles)) {
    special.ids.at(special.count++) = static_cast<int32_t>(added.by_text.at(text_of_role(added, role)).id);
  }
  return special;
}

uint32_t find_unknown_id(const Pipeline& pipeline, const AddedTokens& added) {
  if (pipeline.settings.kind == text::Kind::kWordPiece) {
    const std::string& unknown =
        pipeline.is(TokenizerClass::kGeneric) ? pipeline.unknown_token : text_of_role(added, "unk_token");
    const auto piece = pipeline.pieces.value.find(unknown);
    if (piece == pipeline.pieces.value.end())
      throw Unsupported("unk_token is \"", unknown, "\", which is not in ", pipeline.pieces.source);
    return piece->second;
  }
  if (pipeline.is(TokenizerClass::kCamembert)) {  // Its vocabulary may list the token twice.
    const auto& pieces = pipeline.scored_pieces;
    const auto piece =
        std::ranges::find(pieces, text_of_role(added, "unk_token"), &std::pair<std::string, double>::first);
    return piece != pieces.end() ? static_cast<uint32_t>(piece - pieces.begin()) : 0;
  }
  return pipeline.is(TokenizerClass::kXlmRoberta) ? 3
         : pipeline.is(TokenizerClass::kT5)       ? 2
                                                  : pipeline.settings.unknown_id;
}

void pack_special_ids(const Pipeline& pipeline, const AddedTokens& added, TokenizerTable& table) {
  if (!pipeline.is(TokenizerClass::kGeneric)) {
    table.frame.opening = ids_of_roles(added, pipeline.tokenizer_class.opening);
    table.frame.between = ids_of_roles(added, pipeline.tokenizer_class.between);
    table.frame.closing = ids_of_roles(added, pipeline.tokenizer_class.closing);
  }
  // Padding is masked, so any id serves.
  table.padding_id = has_role(added, "pad_token") ? added.by_text.at(text_of_role(added, "pad_token")).id : 0;
  table.unknown_id = find_unknown_id(pipeline, added);
}

void check_id(uint32_t id, size_t vocabulary_size) {
  if (id < vocabulary_size) return;
  throw Unsupported("the tokenizer has the id ", id, ", but the model's vocabulary has ", vocabulary_size,
                    " words");
}

void check_ids(const TokenizerTable& table, size_t vocabulary_size) {
  check_id(std::max(table.unknown_id, table.padding_id), vocabulary_size);
  for (const text::SpecialIds& ids : {table.frame.opening, table.frame.between, table.frame.closing}) {
    for (const int32_t id : ids) check_id(static_cast<uint32_t>(id), vocabulary_size);
  }
  for (const TokenIds* tokens :
       {&table.first_pieces, &table.later_pieces, &table.verbatim_tokens, &table.normalized_tokens}) {
    for (const auto& [token, id] : *tokens) check_id(id, vocabulary_size);
  }
}

}  // namespace

TokenizerTable pack(const Pipeline& pipeline, const AddedTokens& added, size_t vocabulary_size) {
  TokenizerTable table;
  static_cast<text::Settings&>(table) = pipeline.settings;
  table.passes_token_types = pipeline.passes_token_types.value;
  pack_special_ids(pipeline, added, table);
  pack_rules(pipeline.rules, table);
  pack_added_tokens(pipeline, added, table);
  if (table.kind == text::Kind::kWordPiece) {
    pack_word_pieces(pipeline, vocabulary_size, table);
  } else {
    for (const auto& [piece, id] : pipeline.pieces.value) check_id(id, vocabulary_size);
  }
  check_ids(table, vocabulary_size);
  if (table.kind == text::Kind::kBytePairs) pack_byte_pairs(pipeline, table);
  if (table.kind == text::Kind::kUnigram) pack_unigram(pipeline, table);
  return table;
}

}  // namespace enc8::tools::tokenizing
