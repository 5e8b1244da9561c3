#pragma once

// The stem of the Vision Transformer and its kin.

#include <string>
#include <string_view>

#include "image/resize.h"
#include "import/reading.h"

namespace enc8::tools {

using detail::ImageSize;

struct PatchNames {
  std::string module;  // the prefix of the rest
  std::string_view projection, positions;
  std::string_view tokens;           // those that come before the patches, in their order
  std::string_view optional_tokens;  // those of them that a model may lack
  bool has_bias = true;
};

// Takes the tensors. The stem's positions are the table as it is stored, until place_patches.
PatchStem& read_patch_stem(Reading& reading, const PatchNames& names);

// A height and a width, or one number for both.
ImageSize read_extent(const JsonValue& size);

// The square of about so many patches; and how many patches an image makes.
ImageSize square_image(const Config& config, size_t patches);
uint64_t count_patches(const Config& config, ImageSize image);

// Settles the image's size. `grid` has a position for each patch. The first `placed` prefix tokens have
// theirs at the start of the stored table, and the others get none.
void place_patches(Reading& reading, ImageSize image, const std::string& origin, const Weights& grid,
                   size_t placed);

// The mean of two classifiers, which read the class token and the distillation token.
FloatHead read_distilled_head(Reading& reading, const std::string& first, const std::string& second);

}  // namespace enc8::tools
