#include "text/locator.h"

#include <algorithm>

namespace enc8::text {
namespace {

// How many characters of white space there are at each end. If there is nothing else, both count them all.
struct Margins {
  size_t leading = 0;
  size_t trailing = 0;
};

Margins margins_of_text(std::string_view text) {
  Margins margins;
  bool inside = false;
  Utf8Cursor cursor(text);
  for (Symbol symbol = cursor.next(); symbol.is_character(); symbol = cursor.next()) {
    inside = inside || !is_space(symbol);
    if (!inside) ++margins.leading;
    margins.trailing = is_space(symbol) ? margins.trailing + 1 : 0;
  }
  return margins;
}

// Among a piece's bytes, only the space counts.
Margins margins_of_piece(std::string_view piece) {
  return {std::min(piece.find_first_not_of(' '), piece.size()),
          piece.size() - (piece.find_last_not_of(' ') + 1)};
}

}  // namespace

void Locator::locate(Token& token, uint64_t length) {
  if (bytes_left_ == 0) {
    last_ = symbols_.next();
    bytes_left_ = last_.is_character() ? utf8_length(last_.character()) : 0;
  }
  token.start = last_.start;
  token.end = std::max(last_.start, last_.end);
  const bool added = length == 0;
  while (length > bytes_left_) {
    length -= bytes_left_;
    last_ = symbols_.next();
    bytes_left_ = utf8_length(last_.character());
    // BERT's normalization can put marks in another order.
    token.start = std::min(token.start, last_.start);
    token.end = std::max(token.end, last_.end);
  }
  bytes_left_ -= static_cast<size_t>(length);
  if (table_->trim_offsets) trim(token, added);
  first_ = false;
}

void Locator::trim(Token& token, bool added) const {
  const StringList& pieces = table_->pieces.strings;
  const auto id = static_cast<size_t>(token.id);
  Margins margins;
  if (added) {
    margins = margins_of_text({text_.data() + token.start, token.end - token.start});
  } else if (table_->kind == Kind::kBytePairs && id < pieces.size()) {
    margins = margins_of_piece(pieces[id]);
  }
  if (table_->keep_first_space && margins.leading == 1 && (first_ || token.start == 0)) margins.leading = 0;

  for (; margins.leading > 0 && token.start < token.end; --margins.leading)
    token.start += utf8_length_from(text_[token.start]);
  for (; margins.trailing > 0 && token.end > token.start; --margins.trailing) {
    do --token.end;
    while (is_continuation(text_[token.end]));
  }
}

}  // namespace enc8::text
