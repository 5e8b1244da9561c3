#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "text/string_list.h"

namespace enc8::text {

// A view of numbered strings, and of the trie that finds them: see Dictionary in schema/tokenizers.fbs. The
// trie is checked as it is walked, so opening a model need not read it.
struct Dictionary {
  static constexpr uint32_t kLabelMask = 0xFF;
  static constexpr uint32_t kNoLabel = 0xFF;
  static constexpr uint32_t kLeaf = 1 << 8;
  static constexpr uint32_t kEndsString = 1 << 9;
  static constexpr int kValueShift = 10;

  // Calls found(number, length) for each string that `text` starts with, the shortest first.
  template <class Found>
  void for_each_prefix(std::string_view text, Found found) const {
    if (trie.empty()) return;
    uint32_t value = trie[0] >> kValueShift;
    for (size_t length = 1; length <= text.size(); ++length) {
      const auto byte = static_cast<unsigned char>(text[length - 1]);
      if (value + byte >= trie.size()) return;
      const uint32_t node = trie[value + byte];
      if ((node & kLabelMask) != byte) return;
      value = node >> kValueShift;
      if (node & kLeaf) {
        const std::string_view string = value < strings.size() ? strings[value] : std::string_view();
        if (string.size() >= length && text.starts_with(string)) found(value, string.size());
        return;
      }
      if ((node & kEndsString) && value + kNoLabel < trie.size()) {
        const uint32_t number = trie[value + kNoLabel] >> kValueShift;
        if (number < strings.size()) found(number, length);
      }
    }
  }

  std::optional<uint32_t> find(std::string_view text) const {
    std::optional<uint32_t> whole;
    for_each_prefix(text, [&](uint32_t number, size_t length) {
      if (length == text.size()) whole = number;
    });
    return whole;
  }

  StringList strings;
  std::span<const uint32_t> trie;
};

}  // namespace enc8::text
