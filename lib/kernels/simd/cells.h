#pragma once

// The operands of attention's two products, as every target's dot product sees them.
//
// A *quad* is four consecutive bytes along the dimension that is summed over, and a *step* is one quad
// further. One operand is *columns*: vectors with a quad for a different query in each lane. The other is
// rows, whose quads are broadcast. They are stored as *cells* of 16 bytes, which hold a quad for each of four
// rows.

#include <cstddef>
#include <cstdint>

namespace enc8::detail {

enum class Product {
  kScores,  // signed queries times keys, summed over channels
  kValues,  // unsigned weights times the values' channels, summed over keys
};

struct Cells {
  const int8_t* quad(size_t row, size_t step) const {
    return first + row / 4 * group_stride + step * step_stride + row % 4 * 4;
  }
  Cells from(size_t step) const { return {quad(0, step), group_stride, step_stride}; }

  const int8_t* first;
  size_t group_stride;  // from four rows to the next four
  size_t step_stride;
};

}  // namespace enc8::detail
