#pragma once

#include "io/bytes.h"

namespace enc8::tools {

// How stored pixels become upright: mirror them as the flags say, then swap the axes.
struct Orientation {
  bool mirror_x = false;
  bool mirror_y = false;
  bool transpose = false;
};

// Walks the segments of a JPEG or PNG file, for what the decoder passes over. Returns the orientation that
// its EXIF data gives, or else its XMP data. Throws if it is another format, is cut short, or has too many
// scans.
Orientation inspect_image(ByteReader file);

}  // namespace enc8::tools
