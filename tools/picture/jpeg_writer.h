#pragma once

#include <cstddef>
#include <string>

#include "picture/picture.h"

namespace enc8::tools {

// A JPEG file, with a short comment whose text starts at kJpegCommentOffset.
inline constexpr size_t kJpegCommentOffset = 24;
std::string encode_jpeg(const Picture& picture, const std::string& comment);

}  // namespace enc8::tools
