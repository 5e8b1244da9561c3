#pragma once

#include <cstdint>
#include <vector>

#include "enc8/image.h"

namespace enc8::testing {

// RGB pixels, as in tests/scripts/make_resized.py.
inline std::vector<uint8_t> noise(size_t width, size_t height) {
  std::vector<uint8_t> rgb(3 * width * height);
  for (uint32_t i = 0; i < rgb.size(); ++i) rgb[i] = static_cast<uint8_t>(i * i * 2654435761U >> 24);
  return rgb;
}

}  // namespace enc8::testing
