#pragma once

#include <cstddef>

#include "convert/quantized_layer.h"

namespace enc8::tools {

// For the input that stems/patch_row.h describes.
struct PatchProjection {
  QuantizedLinear linear;
  Matrix mean_weights;  // a row for each channel
};

PatchProjection quantize_patch_projection(const Affine& source, size_t channels);

}  // namespace enc8::tools
