#include "convert/stored_tokenizer.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "text/lexicon.h"
#include "text/unicode.h"

namespace enc8::tools {
namespace {

std::unique_ptr<schema::LexiconT> stored_lexicon(const TokenIds& ids) {
  if (ids.empty()) return nullptr;
  auto lexicon = std::make_unique<schema::LexiconT>();
  for (const auto& [text, id] : ids) {
    lexicon->text.insert(lexicon->text.end(), text.begin(), text.end());
    lexicon->ends.push_back(static_cast<uint32_t>(lexicon->text.size()));
    lexicon->ids.push_back(id);
  }
  lexicon->by_id.resize(ids.size());
  std::iota(lexicon->by_id.begin(), lexicon->by_id.end(), 0);
  std::sort(lexicon->by_id.begin(), lexicon->by_id.end(), [&](uint32_t a, uint32_t b) {
    return std::pair(lexicon->ids[a], a) < std::pair(lexicon->ids[b], b);
  });
  return lexicon;
}

// A token that strips on its left can begin at any white space.
std::unique_ptr<schema::LexiconT> stored_added_tokens(const TokenIds& ids,
                                                      const std::vector<uint32_t>& left_stripping_ids) {
  constexpr char32_t kLastSpace = 0x3000;
  auto lexicon = stored_lexicon(ids);
  if (!lexicon) return nullptr;
  lexicon->initials.resize(text::Lexicon::kInitialsBytes);
  const auto allow = [&](char32_t c) {
    lexicon->initials[c / 8 % text::Lexicon::kInitialsBytes] |= 1 << c % 8;
  };
  bool strips = false;
  for (const auto& [token, id] : ids) {
    allow(text::Utf8Cursor(token).next().character());
    strips = strips || std::ranges::binary_search(left_stripping_ids, id);
  }
  for (char32_t c = 0; strips && c <= kLastSpace; ++c) {
    if (text::is_space(c)) allow(c);
  }
  return lexicon;
}

std::unique_ptr<schema::DictionaryT> stored_dictionary(const PackedDictionary& packed) {
  if (packed.ends.empty()) return nullptr;
  auto dictionary = std::make_unique<schema::DictionaryT>();
  dictionary->text.assign(packed.text.begin(), packed.text.end());
  dictionary->ends = packed.ends;
  dictionary->trie = packed.trie;
  return dictionary;
}

}  // namespace

schema::TokenizerT stored_tokenizer(const TokenizerTable& tokenizer) {
  schema::TokenizerT table;
  table.kind = static_cast<schema::TokenizerKind>(tokenizer.kind);
  table.max_tokens = static_cast<uint32_t>(tokenizer.max_tokens);
  table.opening.assign(tokenizer.frame.opening.begin(), tokenizer.frame.opening.end());
  table.between.assign(tokenizer.frame.between.begin(), tokenizer.frame.between.end());
  table.closing.assign(tokenizer.frame.closing.begin(), tokenizer.frame.closing.end());
  table.passes_token_types = tokenizer.passes_token_types;
  table.unknown_id = tokenizer.unknown_id;
  table.padding_id = tokenizer.padding_id;

  table.verbatim_tokens = stored_added_tokens(tokenizer.verbatim_tokens, tokenizer.left_stripping_ids);
  table.normalized_tokens = stored_added_tokens(tokenizer.normalized_tokens, tokenizer.left_stripping_ids);
  table.left_stripping_ids = tokenizer.left_stripping_ids;
  table.right_stripping_ids = tokenizer.right_stripping_ids;
  table.special_ids = tokenizer.special_ids;

  table.lowercase = tokenizer.lowercase;
  table.normalization = static_cast<schema::Normalization>(tokenizer.normalization);
  table.isolate_ideographs = tokenizer.isolate_ideographs;
  table.strip_accents = tokenizer.strip_accents;
  table.rules = stored_dictionary(tokenizer.rules);
  table.replacements = stored_dictionary(tokenizer.replacements);
  table.strip_left = tokenizer.strip_left;
  table.strip_right = tokenizer.strip_right;
  table.joined_spaces = tokenizer.joined_spaces;

  table.drop_spaces = tokenizer.drop_spaces;
  table.add_prefix_space = tokenizer.add_prefix_space;
  table.trim_offsets = tokenizer.trim_offsets;
  table.keep_first_space = tokenizer.keep_first_space;

  table.max_word_length = static_cast<uint32_t>(tokenizer.max_word_length);
  table.first_pieces = stored_lexicon(tokenizer.first_pieces);
  table.later_pieces = stored_lexicon(tokenizer.later_pieces);
  table.pieces = stored_dictionary(tokenizer.pieces);
  table.ranks = tokenizer.ranks;
  table.lookahead = static_cast<uint32_t>(tokenizer.lookahead);
  table.scores = tokenizer.scores;
  table.unknown_score = tokenizer.unknown_score;
  return table;
}

}  // namespace enc8::tools
