#include "picture/stored_picture.h"

#include <algorithm>

#include "io/error.h"
#include "io/limits.h"

namespace enc8::tools {

Extent checked_extent(uint64_t height, uint64_t width) {
  if (std::max(height, width) > kMaxImageSide || height * width > kMaxImagePixels) {
    throw Error("it is ", width, " x ", height, " pixels; the limits are ", kMaxImagePixels, " in all and ",
                kMaxImageSide, " a side");
  }
  if (height == 0 || width == 0) throw Error("it has no pixels");
  return {static_cast<size_t>(height), static_cast<size_t>(width)};
}

Picture lay_on_white(Extent extent, const uint8_t* rgba) {
  constexpr uint8_t kWhite = 255;
  Picture picture(extent);
  for (size_t i = 0; i < picture.values.size(); i += Picture::kChannels, rgba += kRgbaChannels) {
    for (size_t channel = 0; channel < Picture::kChannels; ++channel) {
      picture.values[i + channel] = kWhite - multiply_levels(kWhite - rgba[channel], rgba[3]);
    }
  }
  return picture;
}

}  // namespace enc8::tools
