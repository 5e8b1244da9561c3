#include "text/token_stream.h"

#include "text/unicode.h"

namespace enc8::text {
namespace {

bool is_blank(Symbol symbol) { return symbol.is_character() && symbol.character() == ' '; }

bool joins_word(Symbol symbol) {
  return symbol.is_character() && !is_blank(symbol) && !is_punctuation(symbol.character());
}

}  // namespace

TokenStream::TokenStream(const Table& table, std::string_view text) : table_(table), text_(table, text) {
  advance();
}

Symbol TokenStream::next() {
  if (pieces_given_ == piece_count_) {
    while (is_blank(current_)) advance();
    if (current_.is_character()) read_word();
  }
  if (pieces_given_ < piece_count_) return {Symbol::kToken, pieces_[pieces_given_++]};

  const Symbol symbol = current_;
  advance();
  return symbol;
}

void TokenStream::advance() {
  const auto id = table_.normalized_tokens.take_longest(text_);
  current_ = id ? Symbol{Symbol::kToken, *id} : text_.next();
}

void TokenStream::read_word() {
  std::array<char, kMaxWordLength * kMaxUtf8Bytes> word;
  size_t bytes = 0;
  size_t length = 0;
  const bool punctuation = !joins_word(current_);  // is a word on its own
  do {
    if (++length <= table_.max_word_length) bytes += write_utf8(current_.character(), word.data() + bytes);
    advance();
  } while (!punctuation && joins_word(current_));

  pieces_given_ = piece_count_ = 0;
  // Half a word could fill the ids and so hide the error.
  if (!punctuation && current_.kind == Symbol::kInvalid) return;
  if (length > table_.max_word_length || !spell({word.data(), bytes})) {
    pieces_[0] = table_.unknown_id;
    piece_count_ = 1;
  }
}

// There is room for a piece for each character. Only a table whose pieces split characters could need more.
bool TokenStream::spell(std::string_view word) {
  while (!word.empty()) {
    const auto id = (piece_count_ == 0 ? table_.first_pieces : table_.later_pieces).take_longest_prefix(word);
    if (!id || piece_count_ == pieces_.size()) return false;
    pieces_[piece_count_++] = *id;
  }
  return true;
}

}  // namespace enc8::text
