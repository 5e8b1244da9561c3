#pragma once

#include <cstddef>
#include <cstdint>

namespace enc8::text {

// What flows from one stage of the tokenizer to the next. Each stage is a cursor whose next() gives one
// symbol, and whose copy goes on from the same place, so looking ahead needs no buffer.
struct Symbol {
  // A cursor that has given kEnd or kInvalid gives it for ever.
  enum Kind { kCharacter, kToken, kEnd, kInvalid };

  Kind kind = kEnd;
  size_t value = 0;  // the code point, the id, or the offset of the bytes that are not UTF-8
  // The bytes of the text that it came from.
  size_t start = 0;
  size_t end = 0;

  bool is_character() const { return kind == kCharacter; }
  bool is_token() const { return kind == kToken; }
  char32_t character() const { return static_cast<char32_t>(value); }
  int32_t id() const { return static_cast<int32_t>(value); }
};

}  // namespace enc8::text
