#include "text/token_stream.h"

#include "base/fail.h"
#include "text/unicode.h"

namespace enc8::text {
namespace {

bool is_blank(Symbol symbol) { return symbol.is_character() && symbol.character() == ' '; }

bool joins_word(Symbol symbol) {
  return symbol.is_character() && !is_blank(symbol) && !is_punctuation(symbol.character());
}

}  // namespace

TokenStream::TokenStream(const Table& table, std::string_view text) : table_(&table), text_(table, text) {
  advance();
}

std::optional<Token> TokenStream::next() {
  if (pieces_given_ == piece_count_) {
    while (is_blank(current_)) advance();
    if (current_.is_character()) read_word();
  }
  if (pieces_given_ < piece_count_) return pieces_[pieces_given_++];
  ended_ = !current_.is_token();
  if (ended_) return {};

  const Token token = {current_.id(), true, current_.start, current_.end};
  advance();
  return token;
}

Status TokenStream::status(const char* name) const {
  if (!ended_ || current_.kind != Symbol::kInvalid) return {};
  return detail::fail(Code::kBadArgument, "{} is not valid UTF-8 at byte {}", name, current_.value);
}

void TokenStream::advance() {
  Normalizer ahead = text_;
  current_ = ahead.next();
  if (const auto id = table_->normalized_tokens.take_longest(text_, &current_.end)) {
    current_ = {Symbol::kToken, *id, current_.start, current_.end};
  } else {
    text_ = ahead;
  }
}

void TokenStream::read_word() {
  std::array<char, kMaxWordLength * kMaxUtf8Bytes> word;
  std::array<Symbol, kMaxWordLength> characters;
  size_t bytes = 0;
  size_t length = 0;
  Token unknown = {static_cast<int32_t>(table_->unknown_id), true, current_.start};
  const bool punctuation = !joins_word(current_);  // is a word on its own
  do {
    if (++length <= table_->max_word_length) {
      bytes += write_utf8(current_.character(), word.data() + bytes);
      characters[length - 1] = current_;
    }
    unknown.end = current_.end;
    advance();
  } while (!punctuation && joins_word(current_));

  pieces_given_ = piece_count_ = 0;
  // Half a word could fill the ids and so hide the error.
  if (!punctuation && current_.kind == Symbol::kInvalid) return;
  if (length > table_->max_word_length || !spell({word.data(), bytes}, characters.data())) {
    pieces_[0] = unknown;
    piece_count_ = 1;
  }
}

bool TokenStream::spell(std::string_view word, const Symbol* characters) {
  while (!word.empty()) {
    const std::string_view rest = word;
    const auto id =
        (piece_count_ == 0 ? table_->first_pieces : table_->later_pieces).take_longest_prefix(word);
    if (!id) return false;
    const size_t start = characters->start;
    Utf8Cursor piece(rest.substr(0, rest.size() - word.size()));
    while (piece.next().is_character()) ++characters;
    if (!piece.rest().empty()) return false;
    pieces_[piece_count_] = {static_cast<int32_t>(*id), piece_count_ == 0, start, characters[-1].end};
    ++piece_count_;
  }
  return true;
}

}  // namespace enc8::text
