#pragma once

#include <cstddef>

#include "import/weights.h"

namespace enc8::tools {

// Resizes a square grid of positions, which has a row for each cell, as PyTorch's bicubic `interpolate` does
// without align_corners. It takes only +, -, * and /, so every machine gets the same bits.
Matrix resize_positions(const Matrix& cells, size_t side, size_t height, size_t width, bool antialias);

}  // namespace enc8::tools
