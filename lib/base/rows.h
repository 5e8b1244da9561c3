#pragma once

// Views of matrices whose rows lie a fixed distance apart.
//
// A *padded* row has space for row_stride() values, and kernels may read and write that space past the row's
// end. Any other row is touched exactly, so it may be the caller's memory.

#include <cstddef>

#include "base/sizes.h"

namespace enc8::detail {

// Whole groups of 64, and a cache line more: XNNPACK reads up to 16 bytes past a row, and strides that are
// powers of two would crowd a tile's rows into one cache set.
template <class T>
constexpr size_t row_stride(size_t length) {
  return round_up(length, 64) + 64 / sizeof(T);
}

template <class T>
struct Rows {
  T* operator[](size_t row) const { return first + row * stride; }
  operator Rows<const T>() const { return {first, stride}; }

  // The rows from `row` on, starting at `column`.
  Rows from(size_t row, size_t column = 0) const { return {first + row * stride + column, stride}; }

  T* first = nullptr;
  size_t stride = 0;
};

}  // namespace enc8::detail
