#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "enc8/tokenizer.h"
#include "text/splitter.h"

namespace enc8::text {

// Finds the offsets of tokens. It splits the text a second time and follows the tokens through it, so that a
// window needs no offsets beside its bytes.
class Locator {
 public:
  Locator(const Table& table, std::string_view text) : table_(&table), text_(text), symbols_(table, text) {}

  // Must be given each token in turn. `length` is that of its piece, or 0 for an added token.
  void locate(Token& token, uint64_t length);

 private:
  void trim(Token& token, bool added) const;

  const Table* table_;
  std::string_view text_;
  Splitter symbols_;
  Symbol last_;
  size_t bytes_left_ = 0;  // of the last character: a piece may end inside one
  bool first_ = true;
};

}  // namespace enc8::text
