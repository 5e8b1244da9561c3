#pragma once

// Resizing with the very bytes of Pillow's Image.resize, on which the models were trained.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/memory_plan.h"
#include "base/rows.h"
#include "enc8/image.h"
#include "enc8/status.h"
#include "image/filter.h"
#include "image/pixels.h"

namespace enc8::detail {

// The size that transformers' DetrImageProcessor gives a photo, but with no side below 1. A photo whose
// shorter side is already right is left as it is, so the longer side of a thin one may be up to twice
// `longest`.
ImageSize fit_sides(ImageSize photo, size_t shortest, size_t longest);

// The bounds of a photo's sides, as a detector resizes it.
struct PhotoSides {
  // `size` is that of DetectorLimits.
  PhotoSides(const Config& config, size_t size)
      : shortest(size != 0 ? size : config.shortest_side),
        longest(std::max<size_t>(
            (shortest * config.longest_side + config.shortest_side / 2) / config.shortest_side, 1)) {}

  ImageSize fit(ImageSize photo) const { return fit_sides(photo, shortest, longest); }

  size_t shortest, longest;
};

// A rectangle of a resized image.
struct Region {
  size_t left = 0, top = 0;
  size_t width = 0, height = 0;
};

// Scratch memory for one thread: about 310 KB, whatever the image's size.
class Resizer {
 public:
  // The image is resized in strips of columns, so a larger side than `largest_output_side` only takes more
  // strips.
  Resizer(MemoryPlan& plan, size_t largest_output_side);

  // Resizes a checked image to `to`, and writes `region` of the result: exactly 3 * region.width bytes a row.
  void resize(const Image& image, ImageSize to, Filter filter, Region region, Rows<uint8_t> rgb) const;

  // The same for a band of whole rows. rgb[0] is row `first_row`.
  void resize(const Image& image, ImageSize to, Filter filter, size_t first_row, size_t rows,
              Rows<uint8_t> rgb) const {
    resize(image, to, filter, {.top = first_row, .width = to.width, .height = rows}, rgb);
  }

 private:
  class Strip;

  size_t strip_width_;
  Taps* column_taps_;        // for each column of the strip
  int32_t* column_weights_;  // theirs, one column after another
  uint8_t* columns_;         // a cache of the image's columns, each 16 rows high
  Rows<uint8_t> rows_;       // a cache of the rows that the vertical pass reads
  Rows<uint8_t> results_;    // rows on their way out
  int32_t* sums_;            // for one row
};

}  // namespace enc8::detail
