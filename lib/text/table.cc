#include "text/table.h"

#include <algorithm>
#include <bit>

#include "base/fail.h"
#include "tokenizers_generated.h"

namespace enc8::text {
namespace {

using detail::fail;

static_assert(std::endian::native == std::endian::little, "the file's numbers are read in place");

template <class T, class Stored>
std::span<const T> span_of(const flatbuffers::Vector<Stored>* vector) {
  if (!vector) return {};
  return {reinterpret_cast<const T*>(vector->Data()), vector->size()};
}

Lexicon lexicon_of(const schema::Lexicon* stored) {
  if (!stored) return {};
  return {{span_of<char>(stored->text()), span_of<uint32_t>(stored->ends())},
          span_of<uint32_t>(stored->ids()),
          span_of<uint32_t>(stored->by_id()),
          span_of<uint8_t>(stored->initials())};
}

Dictionary dictionary_of(const schema::Dictionary* stored) {
  if (!stored) return {};
  return {{span_of<char>(stored->text()), span_of<uint32_t>(stored->ends())},
          span_of<uint32_t>(stored->trie())};
}

SpecialIds special_ids_of(const flatbuffers::Vector<uint32_t>* stored) {
  const auto ids = span_of<int32_t>(stored);
  SpecialIds special = {.count = std::min(ids.size(), SpecialIds::kCapacity)};
  std::copy_n(ids.begin(), special.count, special.ids.begin());
  return special;
}

Frame frame_of(const schema::Tokenizer& stored) {
  const int32_t second_type = stored.passes_token_types() ? 1 : 0;
  const Frame frame = {special_ids_of(stored.opening()), special_ids_of(stored.between()),
                       special_ids_of(stored.closing()), second_type};
  if (frame.size_for_text() > 0) return frame;
  const SpecialIds separator = {{static_cast<int32_t>(stored.separator_id())}, 1};
  return {{{static_cast<int32_t>(stored.start_id())}, 1}, separator, separator, second_type};
}

Status check_at_most(const char* name, size_t value, size_t limit) {
  return value <= limit ? Status()
                        : fail(Code::kBadModel, "the tokenizer's {} is {}, above {}", name, value, limit);
}

Status check_count(const char* name, size_t count, size_t expected) {
  return count == expected ? Status()
                           : fail(Code::kBadModel, "the tokenizer has {} {}, not {}", count, name, expected);
}

Status verify_settings(const Settings& settings, size_t vocabulary, size_t max_positions) {
  const Frame& frame = settings.frame;
  if (settings.max_tokens < frame.size_for_pair() || settings.max_tokens > max_positions) {
    return fail(Code::kBadModel, "the tokenizer's max_tokens is {}, not within {} to {}", settings.max_tokens,
                frame.size_for_pair(), max_positions);
  }
  uint32_t highest = std::max(settings.unknown_id, settings.padding_id);
  for (const SpecialIds& ids : {frame.opening, frame.between, frame.closing}) {
    for (const int32_t id : ids) highest = std::max(highest, static_cast<uint32_t>(id));
  }
  if (highest >= vocabulary) {
    return fail(Code::kBadModel, "the tokenizer has the special id {}, outside the vocabulary of {}", highest,
                vocabulary);
  }
  ENC8_TRY(check_at_most("kind", static_cast<size_t>(settings.kind), static_cast<size_t>(Kind::kUnigram)));
  ENC8_TRY(check_at_most("normalization", static_cast<size_t>(settings.normalization),
                         static_cast<size_t>(Normalization::kRules)));
  ENC8_TRY(check_at_most("joined_spaces", settings.joined_spaces, 0xD7FF));
  ENC8_TRY(check_at_most("max_word_length", settings.max_word_length, kMaxWordLength));
  return check_at_most("lookahead", settings.lookahead, kMaxLookahead);
}

// A piece is read no further than the window, so its length needs no limit.
Status verify_pieces(const Table& table, size_t vocabulary) {
  ENC8_TRY(table.first_pieces.verify("first_pieces", vocabulary, SIZE_MAX));
  ENC8_TRY(table.later_pieces.verify("later_pieces", vocabulary, SIZE_MAX));
  ENC8_TRY(table.pieces.strings.verify("pieces", SIZE_MAX));
  const size_t count = table.pieces.strings.size();
  ENC8_TRY(check_at_most("number of pieces", count, vocabulary));
  ENC8_TRY(check_count("ranks", table.ranks.size(), table.kind == Kind::kBytePairs ? count : 0));
  return check_count("scores", table.scores.size() / sizeof(double),
                     table.kind == Kind::kUnigram ? count : 0);
}

}  // namespace

Status Table::verify(const schema::Tokenizer& stored, size_t vocabulary, size_t max_positions) {
  for (const auto* ids : {stored.opening(), stored.between(), stored.closing()}) {
    ENC8_TRY(check_at_most("number of special ids in a row", span_of<uint32_t>(ids).size(),
                           SpecialIds::kCapacity));
  }
  const Table table = view(stored);
  ENC8_TRY(verify_settings(table, vocabulary, max_positions));
  ENC8_TRY(verify_pieces(table, vocabulary));
  ENC8_TRY(table.rules.strings.verify("rules", kMaxClusterBytes));
  ENC8_TRY(table.replacements.verify("replacements", kMaxReplacementBytes));
  ENC8_TRY(check_count("replacements", table.replacements.size(), table.rules.strings.size()));
  for (const auto ids : {table.left_stripping_ids, table.right_stripping_ids, table.special_ids}) {
    if (!std::ranges::is_sorted(ids))
      return fail(Code::kBadModel, "the tokenizer has a list of ids out of order");
  }
  ENC8_TRY(table.verbatim_tokens.verify("verbatim_tokens", vocabulary, kMaxAddedTokenBytes));
  return table.normalized_tokens.verify("normalized_tokens", vocabulary, kMaxAddedTokenBytes);
}

Table Table::view(const schema::Tokenizer& stored) {
  Table table;
  static_cast<Settings&>(table) = {
      .kind = static_cast<Kind>(stored.kind()),
      .frame = frame_of(stored),
      .max_tokens = stored.max_tokens(),
      .unknown_id = stored.unknown_id(),
      .padding_id = stored.padding_id(),
      .lowercase = stored.lowercase(),
      .normalization = static_cast<Normalization>(stored.normalization()),
      .isolate_ideographs = stored.isolate_ideographs(),
      .strip_accents = stored.strip_accents(),
      .strip_left = stored.strip_left(),
      .strip_right = stored.strip_right(),
      .joined_spaces = stored.joined_spaces(),
      .drop_spaces = stored.drop_spaces(),
      .add_prefix_space = stored.add_prefix_space(),
      .trim_offsets = stored.trim_offsets(),
      .keep_first_space = stored.keep_first_space(),
      .max_word_length = stored.max_word_length(),
      .lookahead = stored.lookahead(),
      .unknown_score = stored.unknown_score(),
  };
  table.verbatim_tokens = lexicon_of(stored.verbatim_tokens());
  table.normalized_tokens = lexicon_of(stored.normalized_tokens());
  table.left_stripping_ids = span_of<uint32_t>(stored.left_stripping_ids());
  table.right_stripping_ids = span_of<uint32_t>(stored.right_stripping_ids());
  table.special_ids = span_of<uint32_t>(stored.special_ids());
  table.rules = dictionary_of(stored.rules());
  table.replacements = dictionary_of(stored.replacements()).strings;
  table.first_pieces = lexicon_of(stored.first_pieces());
  table.later_pieces = lexicon_of(stored.later_pieces());
  table.pieces = dictionary_of(stored.pieces());
  table.ranks = span_of<uint32_t>(stored.ranks());
  if (const auto* scores = stored.scores()) table.scores = {scores->Data(), scores->size() * sizeof(double)};
  return table;
}

Table Table::view(const Tokenizer& tokenizer) {
  return view(*static_cast<const schema::Tokenizer*>(tokenizer.table_));
}

}  // namespace enc8::text
