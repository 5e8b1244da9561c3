#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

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

  Extent extent;
  std::vector<uint8_t> values;
};

// Numbered as in Pillow, and so in preprocessor_config.json.
enum class Filter { kNearest, kLanczos, kBilinear, kBicubic, kBox, kHamming };

// Decodes a JPEG or PNG file, turned upright as its EXIF data says. Alpha is dropped.
Picture read_picture(const std::filesystem::path& path);

// Gives the same values as Pillow's Image.resize.
Picture resize(const Picture& picture, Extent extent, Filter filter);

}  // namespace enc8::tools
