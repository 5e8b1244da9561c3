#pragma once

#include <string_view>
#include <utility>

#include "text/token_finder.h"

namespace enc8::text {

// What every normalization starts from: a text's verbatim tokens, and its other characters in the wanted
// case.
class Source {
 public:
  Source(const Table& table, std::string_view text)
      : text_(table, table.verbatim_tokens, Utf8Cursor(text)), lowercase_(table.lowercase) {}

  Symbol next() {
    if (dot_.is_character()) return std::exchange(dot_, {});
    Symbol symbol = text_.next();
    if (!lowercase_ || !symbol.is_character()) return symbol;
    if (symbol.is(kDottedCapitalI)) {
      dot_ = symbol;
      dot_.value = kDotAbove;
      dot_.inserted = true;
    }
    symbol.value = to_lower(symbol.character());
    return symbol;
  }

 private:
  // The only capital whose lower case is two characters.
  static constexpr char32_t kDottedCapitalI = 0x0130;
  static constexpr char32_t kDotAbove = 0x0307;

  TokenFinder<Utf8Cursor> text_;
  Symbol dot_;
  bool lowercase_;
};

}  // namespace enc8::text
