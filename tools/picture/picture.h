#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "enc8/image.h"

namespace enc8::tools {

struct Extent {
  size_t height = 0;
  size_t width = 0;
  bool operator==(const Extent&) const = default;
};

// Rows of 8-bit RGB pixels.
struct Picture {
  static constexpr size_t kChannels = 3;

  explicit Picture(Extent size) : extent(size), values(size.height * size.width * kChannels) {}

  uint8_t* pixel(size_t y, size_t x) { return &values[(y * extent.width + x) * kChannels]; }
  const uint8_t* pixel(size_t y, size_t x) const { return &values[(y * extent.width + x) * kChannels]; }
  Image image() const { return {values, extent.width, extent.height}; }

  Extent extent;
  std::vector<uint8_t> values;
};

// Decodes a JPEG, PNG, WebP, BMP or GIF file, whatever its name, to the pixels that Pillow gives. The picture
// is turned upright as its EXIF or XMP data says, and what is transparent is laid on white. An animation
// gives its first frame. Colour profiles are not applied. Unlike Pillow, this scales 16-bit grey, and does
// not clip it.
Picture read_picture(const std::filesystem::path& path);

// The same for a file in memory. `name` is for messages, and is already quoted.
Picture decode_picture(std::span<const std::byte> file, const std::string& name);

}  // namespace enc8::tools
