#pragma once

#include "picture/picture.h"

namespace enc8::tools {

// Numbered as in Pillow, and so in preprocessor_config.json.
enum class Filter { kNearest, kLanczos, kBilinear, kBicubic, kBox, kHamming };

// Gives the same values as Pillow's Image.resize.
Picture resize(const Picture& picture, Extent extent, Filter filter);

}  // namespace enc8::tools
