#pragma once

#include <cstddef>
#include <vector>

#include "enc8/encoder.h"

namespace enc8::tools {

// Whether the masks make a token padding. The library has accepted their shapes.
bool is_padding(const Inputs& inputs, size_t sample, size_t token);

// The same for each row of the hidden states, in the inputs' layout.
std::vector<bool> padded_rows(const Inputs& inputs, size_t batch, size_t tokens);

}  // namespace enc8::tools
