#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "enc8/status.h"

namespace enc8::text {

// A view of strings that lie end to end.
class StringList {
 public:
  StringList() = default;
  StringList(std::span<const char> text, std::span<const uint32_t> ends) : text_(text), ends_(ends) {}

  // Must pass before a string is read. Messages call the list `name`.
  Status verify(const char* name, size_t max_bytes) const;

  size_t size() const { return ends_.size(); }

  std::string_view operator[](size_t index) const {
    const size_t start = index == 0 ? 0 : ends_[index - 1];
    return {text_.data() + start, ends_[index] - start};
  }

 private:
  std::span<const char> text_;
  std::span<const uint32_t> ends_;
};

}  // namespace enc8::text
