#pragma once

// Characters as Hugging Face's `tokenizers` 0.23 sees them.

#include <cstddef>
#include <span>
#include <string_view>

#include "text/symbol.h"

namespace enc8::text {

inline constexpr size_t kMaxUtf8Bytes = 4;
inline constexpr size_t kMaxDecomposition = 4;

class Utf8Cursor {
 public:
  explicit Utf8Cursor(std::string_view text) : text_(text) {}

  Symbol next();
  size_t offset() const { return offset_; }
  std::string_view rest() const { return {text_.data() + offset_, text_.size() - offset_}; }

 private:
  std::string_view text_;
  size_t offset_ = 0;
};

// Writes at most kMaxUtf8Bytes, and returns how many.
size_t write_utf8(char32_t c, char* bytes);

// Most text is made of these, and normalization changes nothing about them but their case.
inline bool is_printable_ascii(char32_t c) { return c >= ' ' && c <= '~'; }

bool is_space(char32_t c);
bool is_discarded(char32_t c);  // control, format and private-use characters, and U+FFFD
bool is_ideograph(char32_t c);
bool is_punctuation(char32_t c);
bool is_accent(char32_t c);  // a nonspacing mark
int combining_class(char32_t c);

// Writes the canonical decomposition, and returns its length.
size_t decompose(char32_t c, std::span<char32_t, kMaxDecomposition> parts);

// Ignores context, so a final sigma gets no special form. Of U+0130 it gives the first of two characters.
char32_t to_lower(char32_t c);

}  // namespace enc8::text
