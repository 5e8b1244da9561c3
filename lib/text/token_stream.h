#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "text/normalizer.h"
#include "text/symbol.h"
#include "text/table.h"

namespace enc8::text {

// The tokens of a text, without the frame's. It reads a word at a time, as they are asked for. The table and
// the text must outlive it. A copy goes on from the same place.
class TokenStream {
 public:
  TokenStream(const Table& table, std::string_view text);

  // Empty at the end of the text, and where it is not UTF-8. Ask status() which it was.
  std::optional<Token> next();
  // `name` is what the message calls the text.
  Status status(const char* name = "the text") const;

 private:
  void advance();
  void read_word();
  bool spell(std::string_view word, const Symbol* characters);

  const Table* table_;
  Normalizer text_;
  Symbol current_;
  bool ended_ = false;

  // A word is unknown as a whole if any part of it is, so its pieces wait here until the last is found.
  std::array<Token, kMaxWordLength> pieces_{};
  size_t piece_count_ = 0;
  size_t pieces_given_ = 0;
};

}  // namespace enc8::text
