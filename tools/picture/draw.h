#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "enc8/detector.h"
#include "picture/picture.h"

namespace enc8::tools {

struct Annotation {
  Box box;
  std::string text;  // one that the font has
  size_t colour;     // any number; equal ones give the same colour
};

// Outlines each box and puts its text on a tag. Lines and letters grow with the picture. Where there is not
// room for all tags, the earlier ones lie on top.
void annotate(Picture& picture, std::span<const Annotation> annotations);

}  // namespace enc8::tools
