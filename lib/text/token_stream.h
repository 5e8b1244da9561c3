#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "text/normalizer.h"
#include "text/symbol.h"
#include "text/table.h"

namespace enc8::text {

// The tokens of a text, without the start and the separator. It reads a word at a time, as they are asked
// for.
class TokenStream {
 public:
  TokenStream(const Table& table, std::string_view text);

  // Never a character.
  Symbol next();

 private:
  void advance();
  void read_word();
  bool spell(std::string_view word);

  const Table& table_;
  Normalizer text_;
  Symbol current_;

  // A word is unknown as a whole if any part of it is, so its pieces wait here until the last is found.
  std::array<uint32_t, kMaxWordLength> pieces_{};
  size_t piece_count_ = 0;
  size_t pieces_given_ = 0;
};

}  // namespace enc8::text
