// BMP, which is a header and rows of pixels. stb_image is no help here: it gives wrong pixels without an
// error for several headers, takes the unused byte of a 32-bit pixel for alpha, and has no run-length
// decoding.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "io/error.h"
#include "picture/stored_picture.h"

namespace enc8::tools {
namespace {

using Rgba = std::array<uint8_t, kRgbaChannels>;
static_assert(sizeof(Rgba) == kRgbaChannels);

enum Compression : uint32_t { kNone, kRle8, kRle4, kBitFields };

struct Header {
  Extent extent;
  bool top_down = false;
  size_t bits = 0;  // for each pixel
  uint32_t compression = kNone;
  std::array<uint32_t, kRgbaChannels> masks{};  // above 8 bits, which of them hold each channel
  std::array<Rgba, 256> palette{};              // up to 8 bits

  // Where the pixels of the file's nth row go.
  size_t start_of_row(size_t n) const { return (top_down ? n : extent.height - 1 - n) * extent.width; }
};

// Each version of the header adds fields to the last, and is known by its size.
constexpr uint64_t kFileHeaderSize = 14;
constexpr uint64_t kCoreHeaderSize = 12;
constexpr uint64_t kInfoHeaderSize = 40;
constexpr uint64_t kAlphaHeaderSize = 56;

void check_coding(const Header& header) {
  constexpr size_t kDepths[] = {1, 2, 4, 8, 16, 24, 32};
  const bool known = (header.compression == kNone && std::ranges::count(kDepths, header.bits) > 0) ||
                     (header.compression == kRle8 && header.bits == 8) ||
                     (header.compression == kRle4 && header.bits == 4) ||
                     (header.compression == kBitFields && (header.bits == 16 || header.bits == 32));
  if (!known) {
    throw Error("BMP compression ", header.compression, " at ", header.bits,
                " bits a pixel is not implemented");
  }
}

// The masks follow the first 40 bytes, as fields of a longer header or on their own.
void read_masks(ByteReader& file, uint64_t header_size, Header& header) {
  if (header.compression == kBitFields) {
    const size_t count = header_size >= kAlphaHeaderSize ? 4 : 3;
    for (size_t i = 0; i < count; ++i) header.masks[i] = file.read<uint32_t>();
  } else if (header.bits == 16) {
    header.masks = {0x7c00, 0x03e0, 0x001f, 0};
  } else {
    header.masks = {0xff0000, 0x00ff00, 0x0000ff, 0};
  }
  if (header.masks[0] == 0 || header.masks[1] == 0 || header.masks[2] == 0) {
    throw Error("a colour has no bits");
  }
}

void read_palette(ByteReader& file, size_t entry_size, uint32_t colours, Header& header) {
  const size_t most = size_t{1} << header.bits;
  header.palette.fill({0, 0, 0, kOpaque});
  for (size_t i = 0; i < (colours == 0 ? most : std::min<size_t>(colours, most)); ++i) {
    const auto* bgr = reinterpret_cast<const uint8_t*>(file.take(entry_size).data());
    header.palette[i] = {bgr[2], bgr[1], bgr[0], kOpaque};
  }
}

// Leaves `file` at the first pixel.
Header read_header(ByteReader& file) {
  file.seek(kFileHeaderSize - 4);
  const uint64_t first_pixel = file.read<uint32_t>();
  const uint64_t size = file.read<uint32_t>();
  const bool core = size == kCoreHeaderSize;
  if (!core && size < kInfoHeaderSize) throw Error("a BMP header of ", size, " bytes is not implemented");

  Header header;
  const uint64_t width = core ? file.read<uint16_t>() : file.read<uint32_t>();
  const int64_t height = core ? file.read<uint16_t>() : file.read<int32_t>();
  header.extent = checked_extent(std::abs(height), width);
  header.top_down = height < 0;
  file.take(2);  // the number of planes, which is one
  header.bits = file.read<uint16_t>();
  uint32_t colours = 0;
  if (!core) {
    header.compression = file.read<uint32_t>();
    file.take(12);  // the pixels' size in bytes, and the resolution
    colours = file.read<uint32_t>();
    file.take(4);  // how many colours are important
  }
  check_coding(header);

  if (header.bits > 8) read_masks(file, size, header);
  if (size > kInfoHeaderSize) file.seek(kFileHeaderSize + size);
  if (header.bits <= 8) read_palette(file, core ? 3 : 4, colours, header);
  // Some writers leave this offset at zero, or forget to count the palette.
  if (first_pixel > kFileHeaderSize + size) file.seek(first_pixel);
  return header;
}

// The nth of the indices that are packed into bytes, from the high bits down.
size_t packed_index(Bytes bytes, size_t n, size_t bits) {
  const auto byte = std::to_integer<size_t>(bytes[n * bits / 8]);
  return (byte >> (8 - bits - n * bits % 8)) & ((size_t{1} << bits) - 1);
}

Rgba unpack_colour(uint64_t pixel, const Header& header) {
  Rgba colour{};
  for (size_t channel = 0; channel < kRgbaChannels; ++channel) {
    const uint32_t mask = header.masks[channel];
    if (mask != 0) colour[channel] = static_cast<uint8_t>((pixel & mask) * 255 / mask);
  }
  return colour;
}

std::vector<Rgba> read_rows(ByteReader& file, const Header& header) {
  const auto [height, width] = header.extent;
  const size_t row_size = (width * header.bits + 7) / 8;
  const size_t stride = (row_size + 3) / 4 * 4;
  const Bytes rows = file.take(stride * (height - 1) + row_size);
  const size_t pixel_size = header.bits / 8;

  std::vector<Rgba> pixels(height * width);
  for (size_t y = 0; y < height; ++y) {
    const Bytes row = rows.subspan(y * stride, row_size);
    for (size_t x = 0; x < width; ++x) {
      pixels[header.start_of_row(y) + x] =
          header.bits <= 8
              ? header.palette[packed_index(row, x, header.bits)]
              : unpack_colour(load_unsigned(row.subspan(x * pixel_size, pixel_size), false), header);
    }
  }
  // With no alpha mask, or one over bits that the writer left at zero, the picture is opaque.
  if (std::ranges::all_of(pixels, [](const Rgba& pixel) { return pixel[3] == 0; })) {
    for (Rgba& pixel : pixels) pixel[3] = kOpaque;
  }
  return pixels;
}

// A command is a count and a byte to repeat. After a count of zero comes one of the escapes below, or else
// the number of literal pixels that follow. Pixels that are skipped keep the first colour.
std::vector<Rgba> read_runs(ByteReader& file, const Header& header) {
  enum Escape : uint8_t { kEndOfRow, kEndOfPicture, kSkip };
  std::vector<Rgba> pixels(header.extent.height * header.extent.width, header.palette[0]);
  size_t x = 0;
  size_t y = 0;
  const auto draw = [&](Bytes indices, size_t count) {
    const size_t period = indices.size() * 8 / header.bits;
    for (size_t i = 0; i < count && x < header.extent.width; ++i, ++x) {
      pixels[header.start_of_row(y) + x] = header.palette[packed_index(indices, i % period, header.bits)];
    }
  };

  while (y < header.extent.height) {
    if (const auto count = file.read<uint8_t>(); count > 0) {
      draw(file.take(1), count);
      continue;
    }
    switch (const auto escape = file.read<uint8_t>()) {
      case kEndOfRow:
        x = 0;
        ++y;
        break;
      case kEndOfPicture: return pixels;
      case kSkip:
        x += file.read<uint8_t>();
        y += file.read<uint8_t>();
        break;
      default: draw(file.take((escape * header.bits + 15) / 16 * 2), escape);  // padded to 16 bits
    }
  }
  return pixels;
}

}  // namespace

StoredPicture decode_bmp(Bytes file) {
  ByteReader reader(file, "it");
  const Header header = read_header(reader);
  const bool runs = header.compression == kRle8 || header.compression == kRle4;
  const std::vector<Rgba> pixels = runs ? read_runs(reader, header) : read_rows(reader, header);
  return {lay_on_white(header.extent, reinterpret_cast<const uint8_t*>(pixels.data()))};
}

}  // namespace enc8::tools
