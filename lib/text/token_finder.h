#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "text/symbol.h"
#include "text/table.h"
#include "text/unicode.h"

namespace enc8::text {

// Passes on what a cursor gives, with added tokens in place of their characters.
template <class Cursor>
class TokenFinder {
 public:
  // `tokens` is one of the table's lexicons.
  TokenFinder(const Table& table, const Lexicon& tokens, const Cursor& text)
      : table_(&table), tokens_(&tokens), text_(text) {}

  Symbol next() {
    const Symbol symbol = text_.next();
    if (plain_spaces_ > 0) {
      --plain_spaces_;
      return symbol;
    }
    return may_start(symbol) ? find(symbol) : symbol;
  }

 private:
  bool may_start(const Symbol& symbol) const {
    return symbol.is_character() && tokens_->may_start(symbol.character());
  }

  // The token that begins at `first`, or that takes the white space from there on. Failing that, `first`.
  Symbol find(const Symbol& first) {
    if (const std::optional<Symbol> token = take(first, text_)) return *token;
    if (table_->left_stripping_ids.empty() || !is_space(first)) return first;

    Cursor ahead = text_;
    for (size_t spaces = 0;; ++spaces) {
      const Symbol symbol = ahead.next();
      std::optional<Symbol> token = may_start(symbol) ? take(symbol, ahead) : std::nullopt;
      if (token && std::ranges::binary_search(table_->left_stripping_ids, token->value)) {
        text_ = ahead;
        token->start = first.start;
        return *token;
      }
      if (token || !is_space(symbol)) {
        plain_spaces_ = spaces;
        return first;
      }
    }
  }

  std::optional<Symbol> take(const Symbol& first, Cursor& cursor) const {
    std::optional<Symbol> token = tokens_->take_longest(first, cursor);
    if (!token || !std::ranges::binary_search(table_->right_stripping_ids, token->value)) return token;
    for (Cursor ahead = cursor;; cursor = ahead) {
      const Symbol symbol = ahead.next();
      if (!is_space(symbol)) return token;
      token->end = symbol.end;
    }
  }

  const Table* table_;
  const Lexicon* tokens_;
  Cursor text_;
  // How many of the next characters are spaces that no token takes. It keeps a long run from being read
  // twice.
  size_t plain_spaces_ = 0;
};

}  // namespace enc8::text
