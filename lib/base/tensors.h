#pragma once

// What every check of a caller's tensor needs.

#include <cstddef>

#include "base/fail.h"
#include "enc8/tensor.h"

namespace enc8::detail {

// The index along each axis of a tensor's `flat_index`th value.
Shape unravel_index(const Shape& shape, size_t flat_index);

template <class T>
Status check_count(const char* name, const Tensor<T>& tensor) {
  if (tensor.values.size() == tensor.shape.count()) return {};
  return fail(Code::kBadShape, "{} has {} values, which is not what its shape {} holds", name,
              tensor.values.size(), tensor.shape);
}

}  // namespace enc8::detail
