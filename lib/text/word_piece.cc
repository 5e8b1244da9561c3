#include "text/word_piece.h"

#include <algorithm>

namespace enc8::text {
namespace {

bool is_too_long(const Word& word, size_t max_length) {
  const std::string_view bytes = word.bytes();
  return !word.end_in_view() || (bytes.size() > max_length &&
                                 bytes.size() - std::ranges::count_if(bytes, is_continuation) > max_length);
}

bool can_spell(const Lexicon& pieces, std::string_view rest) {
  while (!rest.empty() && pieces.take_longest_prefix(rest)) continue;
  return rest.empty();
}

Spelled take_all(const Table& table, Word& word) {
  Spelled unknown = {table.unknown_id};
  for (; !word.done(); word.refill()) {
    unknown.length += word.bytes().size();
    word.consume(word.bytes().size());
  }
  return unknown;
}

}  // namespace

// A word is unknown as a whole if any part of it is, so the first piece waits until the last is found.
Spelled take_word_piece(const Table& table, Word& word, bool first) {
  if (first && is_too_long(word, table.max_word_length)) return take_all(table, word);
  std::string_view rest = word.bytes();
  const auto id = (first ? table.first_pieces : table.later_pieces).take_longest_prefix(rest);
  if (!id || (first && !can_spell(table.later_pieces, rest))) return take_all(table, word);
  const size_t length = word.bytes().size() - rest.size();
  word.consume(length);
  return {*id, length};
}

}  // namespace enc8::text
