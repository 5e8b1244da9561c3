#pragma once

#include <cstddef>
#include <span>

#include "enc8/status.h"
#include "enc8/tensor.h"

namespace enc8 {

// A batch of feature maps, each flattened row by row into height x width tokens.
struct Grid {
  size_t batch = 1;
  size_t height = 0;
  size_t width = 0;
  size_t channels = 0;  // the model's width; even
  Layout layout = Layout::kSequenceFirst;
};

// DETR's 2-D sine embedding, which follows each sample's padding: (batch, height * width), or left out.
// Writes batch x height x width x channels floats in the grid's layout.
Status sine_positions_2d(const Grid& grid, const HideMask& padding, std::span<float> out);

// The sinusoid of "Attention Is All You Need", sine and cosine interleaved. Writes tokens x channels floats,
// which serve as a `pos` with a batch of 1 in either layout.
Status sine_positions_1d(size_t tokens, size_t channels, std::span<float> out);

}  // namespace enc8
