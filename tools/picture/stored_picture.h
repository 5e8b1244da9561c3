#pragma once

// The decoder of each format, and what they share. Their errors call the file "it": decode_picture names it.

#include <cstdint>

#include "io/bytes.h"
#include "picture/orientation.h"
#include "picture/picture.h"

namespace enc8::tools {

// A picture as its file holds it, before it is turned upright.
struct StoredPicture {
  Picture picture;
  PictureMetadata metadata;
};

// Each takes a file that starts with its format's signature.
StoredPicture decode_bmp(Bytes file);
StoredPicture decode_gif(Bytes file);
StoredPicture decode_jpeg(Bytes file);
StoredPicture decode_png(Bytes file);
StoredPicture decode_webp(Bytes file);

// The size that a header gives. Throws if it is empty or past the limits, so call it before allocating.
Extent checked_extent(uint64_t height, uint64_t width);

inline constexpr size_t kRgbaChannels = 4;
inline constexpr uint8_t kOpaque = 255;

// Lays rows of RGBA pixels, whose colours are not multiplied by alpha, on a white ground.
Picture lay_on_white(Extent extent, const uint8_t* rgba);

// The product of two values on which 255 stands for one, rounded to the nearest.
inline uint8_t multiply_levels(unsigned a, unsigned b) { return static_cast<uint8_t>((a * b + 127) / 255); }

}  // namespace enc8::tools
