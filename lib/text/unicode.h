#pragma once

// Characters as Hugging Face's `tokenizers` 0.23 sees them.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "text/symbol.h"

namespace enc8::text {

inline constexpr size_t kMaxUtf8Bytes = 4;
inline constexpr size_t kMaxDecomposition = 18;  // of U+FDFA

class Utf8Cursor {
 public:
  explicit Utf8Cursor(std::string_view text) : text_(text) {}

  Symbol next() {
    if (offset_ == text_.size() || static_cast<unsigned char>(text_[offset_]) >= 0x80)
      return next_not_ascii();
    const size_t start = offset_++;
    return {.kind = Symbol::kCharacter,
            .value = static_cast<unsigned char>(text_[start]),
            .start = start,
            .end = offset_};
  }

  size_t offset() const { return offset_; }
  void seek(size_t offset) { offset_ = offset; }

 private:
  Symbol next_not_ascii();

  std::string_view text_;
  size_t offset_ = 0;
};

inline size_t utf8_length(char32_t c) { return c < 0x80 ? 1 : c < 0x800 ? 2 : c < 0x10000 ? 3 : 4; }
inline bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// Writes utf8_length(c) bytes, and returns how many that is.
inline size_t write_utf8(char32_t c, char* bytes) {
  constexpr uint8_t kLeads[] = {0x00, 0xC0, 0xE0, 0xF0};
  const size_t length = utf8_length(c);
  for (size_t i = length - 1; i > 0; --i, c >>= 6) bytes[i] = static_cast<char>(0x80 | (c & 0x3F));
  bytes[0] = static_cast<char>(kLeads[length - 1] | c);
  return length;
}

// Of the character that begins with this byte, if one can.
inline size_t utf8_length_from(char lead) {
  const auto byte = static_cast<unsigned char>(lead);
  return byte < 0x80 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
}

// Most text is made of these, and normalization changes nothing about them but their case.
inline bool is_printable_ascii(char32_t c) { return c >= ' ' && c <= '~'; }

bool is_space(char32_t c);
inline bool is_space(const Symbol& symbol) { return symbol.is_character() && is_space(symbol.character()); }
bool is_discarded(char32_t c);  // control, format and private-use characters, and U+FFFD
bool is_ideograph(char32_t c);
bool is_punctuation(char32_t c);
bool is_accent(char32_t c);  // a nonspacing mark
int combining_class(char32_t c);

// What \p{L}, \p{N} and \s match in a regular expression.
enum class CharacterClass : uint8_t { kLetter, kNumber, kSpace, kOther };
CharacterClass character_class(char32_t c);

// Whether a grapheme cluster ends between two characters. `state` is 0 at the start of a cluster,
// and is passed on from each of its pairs to the next.
bool ends_cluster(char32_t before, char32_t after, int32_t& state);

// Writes the canonical or the compatibility decomposition, and returns its length.
size_t decompose(char32_t c, bool compatibility, std::span<char32_t, kMaxDecomposition> parts);

// The character that NFC makes of two.
std::optional<char32_t> compose(char32_t first, char32_t second);

// Ignores context, so a final sigma gets no special form. Of U+0130 it gives the first of two characters.
char32_t to_lower(char32_t c);

}  // namespace enc8::text
