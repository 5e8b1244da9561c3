#include "vocabulary/pack_pieces.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "text/unicode.h"
#include "vocabulary/dictionary.h"
#include "vocabulary/merges.h"

namespace enc8::tools::tokenizing {
namespace {

// Punctuation is a word on its own, so an entry such as "##ing" never begins one.
bool fits_in_word(std::string_view piece) {
  size_t length = 0;
  bool punctuation = false;
  text::Utf8Cursor cursor(piece);
  for (text::Symbol symbol = cursor.next(); symbol.is_character(); symbol = cursor.next()) {
    ++length;
    punctuation = punctuation || text::is_punctuation(symbol.character());
  }
  return length == 1 || (length > 1 && !punctuation);
}

// GPT-2 writes a byte as the code point of that number if it is visible. The other 68 count on from U+0100.
std::optional<std::string> bytes_of(std::string_view piece) {
  std::string bytes;
  text::Utf8Cursor cursor(piece);
  for (text::Symbol symbol = cursor.next(); symbol.is_character(); symbol = cursor.next()) {
    const char32_t c = symbol.character();
    if (c <= ' ' || (c >= 0x7F && c <= 0xA0) || c == 0xAD || c > 0x143) return {};
    bytes.push_back(static_cast<char>(c < 0x100    ? c
                                      : c <= 0x120 ? c - 0x100
                                      : c < 0x143  ? c - 0x121 + 0x7F
                                                   : 0xAD));
  }
  return bytes;
}

std::string with_spaces(std::string piece) {
  constexpr std::string_view kMetaspace = "\xE2\x96\x81";
  for (size_t at = piece.find(kMetaspace); at != std::string::npos; at = piece.find(kMetaspace, at))
    piece.replace(at, kMetaspace.size(), " ");
  return piece;
}

// Gives the added tokens that are no pieces their spellings, and makes room for every id.
template <class Spell>
void spell_added_tokens(const TokenizerTable& table, std::vector<std::string>& spellings, Spell spell) {
  for (const TokenIds* tokens : {&table.verbatim_tokens, &table.normalized_tokens}) {
    for (const auto& [token, id] : *tokens) {
      if (id >= spellings.size()) spellings.resize(id + 1);
      if (spellings[id].empty()) spellings[id] = spell(token);
    }
  }
}

}  // namespace

// Entries that no word can have, such as "[unused7]", are there to be decoded, if the model has them.
void pack_word_pieces(const Pipeline& pipeline, size_t vocabulary_size, TokenizerTable& table) {
  const std::string& prefix = pipeline.continuation_prefix;
  for (const auto& [piece, id] : pipeline.pieces.value) {
    const bool continues = piece.starts_with(prefix) && piece.size() > prefix.size();
    const bool decoded = !piece.empty() && id < vocabulary_size;
    const std::string rest = continues ? piece.substr(prefix.size()) : "";
    if (fits_in_word(rest) || (decoded && continues)) table.later_pieces.emplace(rest, id);
    if (fits_in_word(piece) || (decoded && !continues)) table.first_pieces.emplace(piece, id);
  }
}

void pack_byte_pairs(const Pipeline& pipeline, TokenizerTable& table) {
  std::vector<std::string> spellings;
  TokenIds spellable;
  for (const auto& [piece, id] : pipeline.pieces.value) {
    if (id >= spellings.size()) spellings.resize(id + 1);
    if (!spellings[id].empty())
      throw Unsupported("two pieces in ", pipeline.pieces.source, " have the id ", id);
    const std::optional<std::string> bytes = bytes_of(piece);
    spellings[id] = bytes.value_or(piece);
    if (bytes && !bytes->empty()) spellable.emplace(*bytes, id);
  }
  spell_added_tokens(table, spellings, [](const std::string& token) { return token; });

  RankedPieces ranked = rank_pieces(spellable, spellings, pipeline.merges);
  if (!pipeline.ignores_merges) {
    std::erase_if(spellable, [&](const auto& piece) {
      return piece.first.size() > 1 && ranked.ranks[piece.second] == text::kNeverMerged;
    });
  }
  table.pieces = pack_dictionary(spellings, spellable);
  table.ranks = std::move(ranked.ranks);
  table.lookahead = ranked.lookahead;
}

void pack_unigram(const Pipeline& pipeline, TokenizerTable& table) {
  constexpr double kUnknownPenalty = 10;
  std::vector<std::string> spellings;
  for (const auto& [piece, score] : pipeline.scored_pieces) {
    spellings.push_back(with_spaces(piece));
    table.scores.push_back(score);
  }
  table.unknown_score = std::ranges::min(table.scores) - kUnknownPenalty;

  // A word has no plain space, and U+2581 only at its start.
  TokenIds spellable;
  for (const auto& [piece, id] : pipeline.pieces.value) {
    if (piece.starts_with(' ') || spellings[id].find(' ', 1) != std::string::npos) continue;
    if (spellings[id].size() > text::kMaxUnigramBytes) {
      throw Unsupported("the piece with id ", id, " has more than ", text::kMaxUnigramBytes, " bytes");
    }
    spellable.emplace(spellings[id], id);
  }
  spell_added_tokens(table, spellings, with_spaces);
  table.scores.resize(spellings.size());
  table.pieces = pack_dictionary(spellings, spellable);
}

}  // namespace enc8::tools::tokenizing
