#pragma once

// From float convolutions to the products that the runtime takes; see schema::Convolution.

#include <array>
#include <cstddef>
#include <vector>

#include "convert/quantized_layer.h"
#include "import/float_detector.h"

namespace enc8::tools {

// A number of channels, as the file has it.
size_t padded_channels(size_t channels);

std::vector<QuantizedLinear> quantize_convolution(const FloatConvolution& convolution, size_t bits);

// With the photo's normalizing folded in. It is always in 8 bits.
QuantizedLinear quantize_resnet_stem(const FloatConvolution& stem, const PhotoPreparation& preparation);

QuantizedLinear quantize_projection(const Affine& projection, size_t bits);

}  // namespace enc8::tools
