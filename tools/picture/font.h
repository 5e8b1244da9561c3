#pragma once

// A font of pen strokes for printable ASCII, which stays smooth at any size.

#include <string_view>
#include <vector>

namespace enc8::tools {

struct Point {
  float x = 0, y = 0;
};

// A line of text, as paths for a round pen. y grows downwards from the top of a capital.
struct Lettering {
  static constexpr float kHeight = 14;  // capitals are 11 high, and descenders take the rest

  std::vector<std::vector<Point>> strokes;
  float width = 0;
};

bool font_has(std::string_view text);

// The font must have the text.
Lettering letter(std::string_view text);

}  // namespace enc8::tools
