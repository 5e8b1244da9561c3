#pragma once

#include <cstddef>
#include <span>

#include "enc8/encoder.h"
#include "enc8/status.h"

namespace enc8 {

// A batch of feature maps, each flattened row by row into height x width tokens.
struct Grid {
  size_t batch = 1;
  size_t height = 0;
  size_t width = 0;
  size_t channels = 0;  // the model's width; even
};

// DETR's 2-D sine embedding, which follows each sample's padding. Of `inputs`, it reads only the layout,
// key_padding_mask and attention_mask. Writes batch x height x width x channels floats in that layout, which
// is sequence first by default, whatever a model's own may be.
Status sine_positions_2d(const Grid& grid, const Inputs& inputs, std::span<float> out);

// The sinusoid of "Attention Is All You Need", sine and cosine interleaved. Writes tokens x channels floats,
// which serve as a `pos` with a batch of 1 in either layout.
Status sine_positions_1d(size_t tokens, size_t channels, std::span<float> out);

}  // namespace enc8
