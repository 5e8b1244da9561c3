#pragma once

// Reads the tensors of a run.

#include <initializer_list>

#include "enc8/encoder.h"

namespace enc8::tools {

// The value of a tensor at as many indices as it has axes, with broadcast.
template <class T>
T at(const Tensor<T>& tensor, std::initializer_list<size_t> indices) {
  size_t flat = 0, axis = 0;
  for (const size_t index : indices) {
    flat = flat * tensor.shape[axis] + (tensor.shape[axis] == 1 ? 0 : index);
    ++axis;
  }
  return tensor.values[flat];
}

inline bool is_sequence_first(const Config& config, const Inputs& inputs) {
  const Layout layout = inputs.layout == Layout::kDefault ? config.layout : inputs.layout;
  return config.input == InputKind::kFeatures && layout != Layout::kBatchFirst;
}

}  // namespace enc8::tools
