#pragma once

#include <string>

#include "picture/picture.h"

namespace enc8::tools {

// The two places where a file can say which way is up. Either may be empty.
struct PictureMetadata {
  std::string exif;  // a TIFF header and directory, with or without "Exif\0\0" before it
  std::string xmp;
};

// Follows the EXIF orientation, or else XMP's. Damaged metadata is passed over, as viewers do.
Picture turn_upright(Picture stored, const PictureMetadata& metadata);

}  // namespace enc8::tools
