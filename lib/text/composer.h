#pragma once

#include <cstddef>
#include <string_view>

#include "text/decomposer.h"

namespace enc8::text {

// NFC or NFKC.
//
// A starter may absorb any of the marks that follow it, and is due before those that it leaves. So a copy of
// the cursor finds out what it becomes, and the marks are then read again.
class Composer {
 public:
  Composer(const Table& table, std::string_view text)
      : text_(table, text), ahead_(text_.next()), originals_(text) {}

  Symbol next();

 private:
  struct Starter {
    // It must be offered each of its marks in turn.
    bool absorb(char32_t mark);

    char32_t character = 0;
    int blocked_class = 0;  // that of the last mark that it left
  };

  Symbol take();
  Symbol finish_starter(Symbol starter);
  Symbol align(Symbol symbol, size_t originals);

  Decomposer text_;
  Symbol ahead_;
  Starter starter_;  // as it is before the next mark
  Utf8Cursor originals_;
  Symbol original_;  // the last that was read from them
};

}  // namespace enc8::text
