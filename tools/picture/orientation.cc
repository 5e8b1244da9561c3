#include "picture/orientation.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "io/bytes.h"

namespace enc8::tools {
namespace {

using namespace std::string_view_literals;

// How stored pixels become upright: mirror them as the flags say, then swap the axes.
struct Turn {
  bool mirror_x = false;
  bool mirror_y = false;
  bool transpose = false;
};

std::optional<Turn> turn_for(uint64_t orientation) {
  switch (orientation) {
    case 2: return Turn{.mirror_x = true};
    case 3: return Turn{.mirror_x = true, .mirror_y = true};
    case 4: return Turn{.mirror_y = true};
    case 5: return Turn{.transpose = true};
    case 6: return Turn{.mirror_y = true, .transpose = true};
    case 7: return Turn{.mirror_x = true, .mirror_y = true, .transpose = true};
    case 8: return Turn{.mirror_x = true, .transpose = true};
    default: return std::nullopt;
  }
}

// A directory is a count and then entries of 12 bytes: a tag (2), a type (2), a count (4) and a value (4).
std::optional<uint64_t> exif_orientation(std::string_view exif) {
  constexpr auto kPrefix = "Exif\0\0"sv;
  constexpr uint64_t kEntrySize = 12;
  constexpr uint64_t kOrientationTag = 0x0112;
  constexpr uint64_t kLong = 4;
  constexpr uint64_t kSignedLong = 9;

  while (exif.starts_with(kPrefix)) exif.remove_prefix(kPrefix.size());
  const bool big_endian = exif.starts_with("MM");
  if (!big_endian && !exif.starts_with("II")) return std::nullopt;
  const auto field = [&](uint64_t offset, size_t size) -> uint64_t {
    if (offset + size > exif.size()) return 0;
    return load_unsigned(std::as_bytes(std::span(exif)).subspan(static_cast<size_t>(offset), size),
                         big_endian);
  };

  const uint64_t directory = field(4, 4);
  for (uint64_t i = 0; i < field(directory, 2); ++i) {
    const uint64_t entry = directory + 2 + i * kEntrySize;
    if (field(entry, 2) != kOrientationTag) continue;
    const uint64_t type = field(entry + 2, 2);  // it should be a short, but some writers use a long
    return field(entry + 8, type == kLong || type == kSignedLong ? 4 : 2);
  }
  return std::nullopt;
}

// It is an attribute, tiff:Orientation="6", or an element, <tiff:Orientation>6</tiff:Orientation>.
uint64_t xmp_orientation(std::string_view xmp) {
  for (const std::string_view key : {"tiff:Orientation=\""sv, "tiff:Orientation>"sv}) {
    const size_t at = xmp.find(key);
    if (at != std::string_view::npos && at + key.size() < xmp.size()) {
      return static_cast<uint64_t>(xmp[at + key.size()] - '0');
    }
  }
  return 1;
}

}  // namespace

Picture turn_upright(Picture stored, const PictureMetadata& metadata) {
  const auto turn = turn_for(exif_orientation(metadata.exif).value_or(xmp_orientation(metadata.xmp)));
  if (!turn) return stored;

  const auto [height, width] = stored.extent;
  Picture upright(turn->transpose ? Extent{width, height} : stored.extent);
  for (size_t y = 0; y < height; ++y) {
    const size_t row = turn->mirror_y ? height - 1 - y : y;
    for (size_t x = 0; x < width; ++x) {
      const size_t column = turn->mirror_x ? width - 1 - x : x;
      uint8_t* target = turn->transpose ? upright.pixel(column, row) : upright.pixel(row, column);
      std::copy_n(stored.pixel(y, x), Picture::kChannels, target);
    }
  }
  return upright;
}

}  // namespace enc8::tools
