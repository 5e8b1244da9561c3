#pragma once

#include <cstdint>

namespace enc8::detail {

struct Token {
  bool operator==(const Token&) const = default;

  uint32_t sample = 0;
  uint32_t index = 0;  // within the sample, counting padding; also its position, to attention
};

}  // namespace enc8::detail
