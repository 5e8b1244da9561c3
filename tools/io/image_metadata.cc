#include "io/image_metadata.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "io/error.h"
#include "io/limits.h"

namespace enc8::tools {
namespace {

using namespace std::string_view_literals;

constexpr auto kPngSignature = "\x89PNG\r\n\x1a\n"sv;
constexpr auto kJpegSignature = "\xff\xd8"sv;
constexpr auto kExifPrefix = "Exif\0\0"sv;

struct Metadata {
  Bytes exif;
  Bytes xmp;
};

Metadata walk_png(ByteReader& file) {
  Metadata metadata;
  file.take(kPngSignature.size());
  for (;;) {
    const uint64_t size = file.read_big_endian(4);
    const std::string_view type = as_text(file.take(4));
    if (type == "IEND") return metadata;
    const Bytes contents = file.take(size);
    file.take(4);  // the checksum
    if (type == "eXIf") metadata.exif = contents;
    if (type == "iTXt" && as_text(contents).starts_with("XML:com.adobe.xmp")) metadata.xmp = contents;
  }
}

// Skips compressed data, with its stuffed zeros and restart markers, up to a marker that starts a segment.
uint8_t next_jpeg_marker(ByteReader& file) {
  for (uint8_t previous = 0;;) {
    const auto byte = file.read<uint8_t>();
    const bool in_data = byte == 0 || byte == 0xff || (byte >= 0xd0 && byte <= 0xd7);
    if (previous == 0xff && !in_data) return byte;
    previous = byte;
  }
}

Metadata walk_jpeg(ByteReader& file) {
  constexpr uint8_t kEndOfImage = 0xd9;
  constexpr uint8_t kStartOfScan = 0xda;
  constexpr uint8_t kApp1 = 0xe1;

  Metadata metadata;
  size_t scans = 0;
  file.take(kJpegSignature.size());
  for (;;) {
    const uint8_t marker = next_jpeg_marker(file);
    if (marker == kEndOfImage) return metadata;
    const Bytes contents = file.take(std::max(file.read_big_endian(2), uint64_t{2}) - 2);
    if (marker == kStartOfScan && ++scans > kMaxJpegScans) {
      throw Error(file.name(), " has more than the limit of ", kMaxJpegScans, " scans");
    }
    if (marker != kApp1) continue;
    if (as_text(contents).starts_with(kExifPrefix) && metadata.exif.empty()) metadata.exif = contents;
    if (as_text(contents).starts_with("http://ns.adobe.com/xap/1.0/")) metadata.xmp = contents;
  }
}

// EXIF is a TIFF directory. Damage to it does not stop a viewer from showing the picture, nor us.
std::optional<uint64_t> exif_orientation(Bytes exif) {
  constexpr uint64_t kOrientationTag = 0x0112;
  constexpr uint64_t kLongType = 4;
  constexpr uint64_t kEntrySize = 12;

  if (as_text(exif).starts_with(kExifPrefix)) exif = exif.subspan(kExifPrefix.size());
  const bool big_endian = as_text(exif).starts_with("MM");
  const auto field = [&](uint64_t offset, size_t size) {
    return offset + size <= exif.size() ? load_unsigned(exif.subspan(offset, size), big_endian) : 0;
  };
  const uint64_t directory = field(4, 4);
  for (uint64_t i = 0; i < field(directory, 2); ++i) {
    const uint64_t entry = directory + 2 + i * kEntrySize;
    if (field(entry, 2) == kOrientationTag) return field(entry + 8, field(entry + 2, 2) == kLongType ? 4 : 2);
  }
  return std::nullopt;
}

uint64_t xmp_orientation(std::string_view xmp) {
  for (const std::string_view key : {"tiff:Orientation=\""sv, "<tiff:Orientation>"sv}) {
    const size_t at = xmp.find(key);
    if (at < xmp.size() && at + key.size() < xmp.size())
      return static_cast<uint64_t>(xmp[at + key.size()] - '0');
  }
  return 1;
}

}  // namespace

Orientation inspect_image(ByteReader file) {
  const bool is_png = as_text(file.rest()).starts_with(kPngSignature);
  if (!is_png && !as_text(file.rest()).starts_with(kJpegSignature)) {
    throw Error(file.name(), " is neither a JPEG nor a PNG image");
  }
  const Metadata metadata = is_png ? walk_png(file) : walk_jpeg(file);
  switch (exif_orientation(metadata.exif).value_or(xmp_orientation(as_text(metadata.xmp)))) {
    case 2: return {.mirror_x = true};
    case 3: return {.mirror_x = true, .mirror_y = true};
    case 4: return {.mirror_y = true};
    case 5: return {.transpose = true};
    case 6: return {.mirror_y = true, .transpose = true};
    case 7: return {.mirror_x = true, .mirror_y = true, .transpose = true};
    case 8: return {.mirror_x = true, .transpose = true};
    default: return {};
  }
}

}  // namespace enc8::tools
