#pragma once

// How a patch of pixels becomes the input of an int8 product. The converter gives the weights the inverse.
//
// A patch is mostly its mean colour, which the filters mostly ignore, but which would set the size of every
// rounding error. So only a part of each channel's mean is kept: that gains 7 dB. The row then holds the
// patch twice, each under other signs, so that the two round independently: 3 dB more. Zeros fill it to whole
// Hadamard blocks.

#include <cstddef>

#include "base/sizes.h"
#include "enc8/model.h"

namespace enc8::detail::patch_row {

inline constexpr float kKeptMean = 0.125f;
inline constexpr size_t kCopies = 2;

constexpr size_t length(size_t patch_values) { return round_up(kCopies * patch_values, 128); }

// Larger patches are projected in float.
constexpr bool fits(size_t patch_values) { return length(patch_values) <= Config::kMaxHidden; }

}  // namespace enc8::detail::patch_row
