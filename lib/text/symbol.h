#pragma once

#include <cstddef>
#include <cstdint>

namespace enc8::text {

// What flows from one stage of the tokenizer to the next. Each stage is a cursor whose next() gives one
// symbol, and whose copy goes on from the same place, so looking ahead needs no buffer.
struct Symbol {
  // A cursor that has given kEnd or kInvalid gives it for ever. kInvalid starts at bytes that are not UTF-8.
  enum Kind : uint8_t { kCharacter, kToken, kEnd, kInvalid };

  Kind kind = kEnd;
  bool inserted = false;  // its original became several characters, and this is not the first
  bool starts_word = false;
  uint32_t value = 0;  // the code point or the id
  // The bytes of the text that it came from.
  size_t start = 0;
  size_t end = 0;

  bool is_character() const { return kind == kCharacter; }
  bool is(char32_t c) const { return is_character() && value == c; }
  bool is_token() const { return kind == kToken; }
  char32_t character() const { return value; }
};

}  // namespace enc8::text
