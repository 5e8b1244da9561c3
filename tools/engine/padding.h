#pragma once

#include <cstddef>
#include <vector>

#include "enc8/encoder.h"

namespace enc8::tools {

// Whether the masks make each row of the hidden states padding, in the inputs' layout.
std::vector<bool> padded_rows(const Inputs& inputs, size_t batch, size_t tokens);

}  // namespace enc8::tools
