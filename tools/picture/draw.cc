#include "picture/draw.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "picture/font.h"

namespace enc8::tools {
namespace {

using Colour = std::array<uint8_t, Picture::kChannels>;

// All are light enough for dark letters. Their number is prime, so that labels a round number apart differ.
constexpr Colour kColours[] = {{124, 240, 96},  {64, 224, 255},  {80, 240, 200},  {255, 214, 10},
                               {255, 159, 67},  {190, 160, 255}, {255, 128, 191}, {255, 135, 125},
                               {130, 185, 255}, {215, 245, 80},  {240, 240, 240}};
constexpr Colour kInk = {16, 16, 20};

// In the font's units.
constexpr float kPenRadius = 0.9F;
constexpr float kMargin = 3.5F;
constexpr float kLineWidth = 2.8F;

bool overlap(const Box& a, const Box& b) { return a.x0 < b.x1 && b.x0 < a.x1 && a.y0 < b.y1 && b.y0 < a.y1; }

float distance_to_segment(Point point, Point from, Point to) {
  const Point along = {to.x - from.x, to.y - from.y}, off = {point.x - from.x, point.y - from.y};
  const float squared_length = along.x * along.x + along.y * along.y;
  const float t =
      squared_length > 0 ? std::clamp((off.x * along.x + off.y * along.y) / squared_length, 0.0F, 1.0F) : 0;
  return std::hypot(off.x - t * along.x, off.y - t * along.y);
}

class Canvas {
 public:
  explicit Canvas(Picture& picture)
      : picture_(picture),
        width_(static_cast<float>(picture.extent.width)),
        height_(static_cast<float>(picture.extent.height)),
        // Capitals are about 2% of the picture's mean side, and never too small to read.
        unit_(std::max(std::sqrt(width_ * height_) / 520, 0.9F)) {}

  Box clip(const Box& box) const {
    return {std::clamp(box.x0, 0.0F, width_), std::clamp(box.y0, 0.0F, height_),
            std::clamp(box.x1, 0.0F, width_), std::clamp(box.y1, 0.0F, height_)};
  }

  // Inside the box, so that it shows at the picture's edge too.
  void outline(const Box& box, Colour colour) {
    const float line = std::round(kLineWidth * unit_);
    fill({box.x0, box.y0, box.x1, std::min(box.y0 + line, box.y1)}, colour);
    fill({box.x0, std::max(box.y1 - line, box.y0), box.x1, box.y1}, colour);
    fill({box.x0, box.y0, std::min(box.x0 + line, box.x1), box.y1}, colour);
    fill({std::max(box.x1 - line, box.x0), box.y0, box.x1, box.y1}, colour);
  }

  // At the first of the box's corners where it covers no other tag, and inside the picture.
  Box place_tag(const Box& box, const Lettering& text, std::span<const Box> others) const {
    const float width = std::round((text.width + 2 * kMargin) * unit_);
    const float height = std::round((Lettering::kHeight + 1.5F * kMargin) * unit_);
    std::vector<Box> places;
    for (const float y : {box.y0 - height, box.y0, box.y1 - height, box.y1}) {
      for (const float x : {box.x0, box.x1 - width}) {
        const float left = std::round(std::max(std::min(x, width_ - width), 0.0F));
        const float top = std::round(std::max(std::min(y, height_ - height), 0.0F));
        places.push_back({left, top, left + width, top + height});
      }
    }
    return std::ranges::min(places, {}, [&](const Box& place) {
      return std::ranges::count_if(others, [&](const Box& other) { return overlap(place, other); });
    });
  }

  void tag(const Box& place, const Lettering& text, Colour colour) {
    fill(place, colour);
    const auto in_pixels = [&](Point point) {
      return Point{place.x0 + (kMargin + point.x) * unit_, place.y0 + (kMargin + point.y) * unit_};
    };
    for (const std::vector<Point>& stroke : text.strokes) {
      for (size_t i = 1; i < stroke.size(); ++i)
        write(in_pixels(stroke[i - 1]), in_pixels(stroke[i]), colour);
    }
  }

 private:
  // Calls paint(centre, pixel) for each pixel of the picture whose centre is in `area`.
  template <class Paint>
  void each_pixel(const Box& area, const Paint& paint) {
    const auto edge = [](float at, float limit) {
      return static_cast<size_t>(std::clamp(std::round(at), 0.0F, limit));
    };
    const size_t left = edge(area.x0, width_), right = edge(area.x1, width_);
    for (size_t y = edge(area.y0, height_); y < edge(area.y1, height_); ++y) {
      for (size_t x = left; x < right; ++x) {
        paint(Point{static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F}, picture_.pixel(y, x));
      }
    }
  }

  void fill(const Box& area, Colour colour) {
    each_pixel(area, [&](Point, uint8_t* pixel) { std::ranges::copy(colour, pixel); });
  }

  // A pixel keeps the darkest ink that it gets, so strokes that meet leave no blot.
  void write(Point from, Point to, Colour paper) {
    const float reach = kPenRadius * unit_ + 0.5F;
    const auto [left, right] = std::minmax(from.x, to.x);
    const auto [top, bottom] = std::minmax(from.y, to.y);
    each_pixel({left - reach, top - reach, right + reach, bottom + reach}, [&](Point centre, uint8_t* pixel) {
      const float cover = std::min(reach - distance_to_segment(centre, from, to), 1.0F);
      for (size_t c = 0; cover > 0 && c < Picture::kChannels; ++c) {
        const float inked = std::lerp(static_cast<float>(paper[c]), static_cast<float>(kInk[c]), cover);
        pixel[c] = std::min(pixel[c], static_cast<uint8_t>(inked));
      }
    });
  }

  Picture& picture_;
  float width_, height_;
  float unit_;  // pixels in one of the font's units
};

Colour colour_of(const Annotation& annotation) { return kColours[annotation.colour % std::size(kColours)]; }

}  // namespace

void annotate(Picture& picture, std::span<const Annotation> annotations) {
  Canvas canvas(picture);
  std::vector<Lettering> texts;
  std::vector<Box> places;
  for (const Annotation& annotation : annotations) {
    texts.push_back(letter(annotation.text));
    places.push_back(canvas.place_tag(canvas.clip(annotation.box), texts.back(), places));
  }
  for (size_t i = annotations.size(); i-- > 0;)
    canvas.outline(canvas.clip(annotations[i].box), colour_of(annotations[i]));
  for (size_t i = annotations.size(); i-- > 0;) canvas.tag(places[i], texts[i], colour_of(annotations[i]));
}

}  // namespace enc8::tools
