#include "io/escape.h"

#include <utf8proc.h>

#include <array>
#include <cstdint>
#include <cstdio>

#include "io/limits.h"

namespace enc8::tools {
namespace {

// Returns the first character's length in bytes, or 0 if it is invalid.
size_t decode(std::string_view text, int32_t& code) {
  const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code);
  return length < 0 ? 0 : static_cast<size_t>(length);
}

bool is_control(int32_t code) { return code < 0x20 || (code >= 0x7f && code <= 0x9f); }

// The directional marks, the line and paragraph separators, the embeddings and overrides, and the isolates.
bool moves_text(int32_t code) {
  return code == 0x061c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string escaped(unsigned value, bool is_byte) {
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), is_byte ? "\\x%02x" : "\\u%04x", value);
  return text.data();
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    int32_t code = 0;
    size_t length = decode(text, code);
    if (length == 0) {
      length = 1;
      result += escaped(static_cast<unsigned char>(text[0]), true);
    } else if (is_control(code) || moves_text(code)) {
      result += escaped(static_cast<unsigned>(code), length == 1);
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return result;
}

std::string quote(std::string_view name) {
  return '"' + printable(name.substr(0, kMaxNameBytes)) + (name.size() > kMaxNameBytes ? "...\"" : "\"");
}

size_t valid_utf8_length(std::string_view text) {
  size_t valid = 0;
  while (valid < text.size()) {
    int32_t code = 0;
    const size_t length =
        static_cast<unsigned char>(text[valid]) < 0x80 ? 1 : decode(text.substr(valid), code);
    if (length == 0) break;
    valid += length;
  }
  return valid;
}

}  // namespace enc8::tools
