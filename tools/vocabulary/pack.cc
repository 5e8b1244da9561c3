#include "vocabulary/pack.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "text/normalizer.h"
#include "text/table.h"
#include "text/unicode.h"

namespace enc8::tools::wordpiece {
namespace {

// Punctuation is a word on its own, so entries such as "[unused7]" and "##ing" never begin one.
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

void pack_pieces(const Pipeline& pipeline, WordPiece& table) {
  TokenIds first;
  TokenIds later;
  for (const auto& [piece, id] : pipeline.pieces.value) {
    if (fits_in_word(piece)) first.emplace(piece, id);
    if (!piece.starts_with(pipeline.continuation_prefix)) continue;
    const std::string rest = piece.substr(pipeline.continuation_prefix.size());
    if (fits_in_word(rest)) later.emplace(rest, id);
  }
  table.first_pieces = std::move(first);
  table.later_pieces = std::move(later);
}

std::string normalize(std::string_view token, const Pipeline& pipeline, bool isolate_ideographs) {
  const text::Table steps{.isolate_ideographs = isolate_ideographs,
                          .strip_accents = pipeline.strip_accents.value,
                          .lowercase = pipeline.lowercase.value};
  std::string normalized;
  text::Normalizer cursor(steps, token);
  for (text::Symbol symbol = cursor.next(); symbol.is_character(); symbol = cursor.next()) {
    std::array<char, text::kMaxUtf8Bytes> bytes;
    normalized.append(bytes.data(), text::write_utf8(symbol.character(), bytes.data()));
  }
  return normalized;
}

// The spaces that lstrip and rstrip take make no ids, so the table leaves both out. That fails only if
// another token would have matched those spaces.
void check_spaces(const Pipeline& pipeline, const AddedTokens& added) {
  const auto takes_spaces = [](const auto& entry) { return entry.second.takes_spaces; };
  if (std::none_of(added.by_text.begin(), added.by_text.end(), takes_spaces)) return;
  for (const auto& [text, token] : added.by_text) {
    const std::string normalized = normalize(text, pipeline, false);
    if (normalized.starts_with(' ') || normalized.ends_with(' ')) {
      throw Unsupported("lstrip and rstrip are not supported beside the added token \"", text,
                        "\", which has a space at one end");
    }
  }
}

void pack_added_tokens(const Pipeline& pipeline, const AddedTokens& added, WordPiece& table) {
  check_spaces(pipeline, added);
  TokenIds verbatim;
  TokenIds normalized;
  for (const auto& [text, token] : added.by_text) {
    const std::string pattern =
        token.normalized ? normalize(text, pipeline, pipeline.isolate_ideographs.value) : text;
    if (pattern.size() > text::kMaxAddedTokenBytes) {
      throw Unsupported("the added token with id ", token.id, " has more than ", text::kMaxAddedTokenBytes,
                        " bytes");
    }
    if (pattern.empty() || !(token.normalized ? normalized : verbatim).emplace(pattern, token.id).second) {
      throw Unsupported("the added token \"", text, "\", once normalized, is empty or the same as another");
    }
  }
  table.verbatim_tokens = std::move(verbatim);
  table.normalized_tokens = std::move(normalized);
}

void pack_special_ids(const Pipeline& pipeline, const AddedTokens& added, WordPiece& table) {
  const auto has = [&](const char* role) {
    return added.roles.contains(role) && !added.roles.at(role).empty();
  };
  const auto role_text = [&](const char* role) {
    if (!has(role)) throw Unsupported("the tokenizer has no ", role);
    return added.roles.at(role);
  };
  const auto id_of = [&](const char* role) { return added.by_text.at(role_text(role)).id; };

  const auto& frame = pipeline.frame;
  table.start_id = frame ? frame->start_id : id_of("cls_token");
  table.separator_id = frame ? frame->separator_id : id_of("sep_token");
  table.padding_id = has("pad_token") ? id_of("pad_token") : 0;  // Padding is masked, so any id serves.

  const std::string unknown = frame ? frame->unknown_token : role_text("unk_token");
  const auto piece = pipeline.pieces.value.find(unknown);
  if (piece == pipeline.pieces.value.end())
    throw Unsupported("unk_token is \"", unknown, "\", which is not in ", pipeline.pieces.source);
  table.unknown_id = piece->second;
}

uint32_t highest_id(const WordPiece& table) {
  uint32_t highest = std::max({table.start_id, table.separator_id, table.unknown_id, table.padding_id});
  for (const auto* lexicon :
       {&table.first_pieces, &table.later_pieces, &table.verbatim_tokens, &table.normalized_tokens}) {
    for (const auto& [text, id] : *lexicon) highest = std::max(highest, id);
  }
  return highest;
}

}  // namespace

WordPiece pack(const Pipeline& pipeline, const AddedTokens& added, size_t vocabulary_size) {
  WordPiece table;
  table.max_word_length = pipeline.max_word_length;
  table.isolate_ideographs = pipeline.isolate_ideographs.value;
  table.strip_accents = pipeline.strip_accents.value;
  table.lowercase = pipeline.lowercase.value;
  table.passes_token_types = pipeline.passes_token_types.value;
  pack_special_ids(pipeline, added, table);
  pack_pieces(pipeline, table);
  pack_added_tokens(pipeline, added, table);
  if (const uint32_t id = highest_id(table); id >= vocabulary_size) {
    throw Unsupported("the tokenizer has the id ", id, ", but the model's vocabulary has ", vocabulary_size,
                      " words");
  }
  return table;
}

}  // namespace enc8::tools::wordpiece
