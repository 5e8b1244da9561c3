#pragma once

// How a patch of pixels becomes the input of an int8 product.
//
// A patch is mostly its mean colour, which the filters mostly ignore, but which would set the size of every
// rounding error. So each channel's mean is taken out, and multiplied in float: that gains 8 dB. The row then
// holds the rest, with zeros up to a whole Hadamard block.

#include <cstddef>

#include "base/sizes.h"
#include "enc8/model.h"

namespace enc8::detail::patch_row {

constexpr size_t length(size_t patch_values) { return round_up(patch_values, 128); }

// Larger patches are projected in float.
constexpr bool fits(size_t patch_values) { return length(patch_values) <= Config::kMaxHidden; }

}  // namespace enc8::detail::patch_row
