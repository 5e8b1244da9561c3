#pragma once

// Reading a caller's Image.

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/rows.h"
#include "enc8/image.h"
#include "enc8/status.h"

namespace enc8::detail {

struct ImageSize {
  size_t width = 0, height = 0;
  bool operator==(const ImageSize&) const = default;
};

// Checks the format, the sides, the stride, and that the last row is there. It need not be padded.
Status check_image(const Image& image);

struct PixelLayout {
  size_t bytes;               // 0 for an unknown format
  std::array<size_t, 3> rgb;  // where red, green and blue lie in them
};

constexpr PixelLayout layout_of(PixelFormat format) {
  switch (format) {
    case PixelFormat::kRgb: return {3, {0, 1, 2}};
    case PixelFormat::kBgr: return {3, {2, 1, 0}};
    case PixelFormat::kRgba: return {4, {0, 1, 2}};
    case PixelFormat::kBgra: return {4, {2, 1, 0}};
    case PixelFormat::kGrey: return {1, {0, 0, 0}};
  }
  return {};
}

inline Rows<const uint8_t> rows_of(const Image& image) {
  return {image.pixels.data(),
          image.stride != 0 ? image.stride : image.width * layout_of(image.format).bytes};
}

void copy_as_rgb(const uint8_t* pixels, PixelFormat format, size_t count, uint8_t* rgb);

}  // namespace enc8::detail
