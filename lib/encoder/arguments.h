#pragma once

// Checks of what a caller passes to a run, apart from the masks.

#include <cstddef>
#include <span>

#include "base/fail.h"
#include "enc8/encoder.h"

namespace enc8::detail {

struct Extent {
  size_t batch = 0;
  size_t tokens = 0;
};

// Checks the shapes of `src`, `pos`, `ids` and `token_types` against the model, and against each other.
Result<Extent> check_inputs(const Config& config, const Inputs& inputs);

// `out` must hold exactly `shape`, and overlap no input, except that it may be `src` itself if `in_place`.
Status check_output(const Inputs& inputs, std::span<const float> out, const Shape& shape, bool in_place);

// The index along each axis of a tensor's `index`th value.
Shape place_in(const Shape& shape, size_t index);

template <class T>
Status check_count(const char* name, const Tensor<T>& tensor) {
  if (tensor.values.size() == tensor.shape.count()) return {};
  return fail(Code::kBadShape, "{} has {} values, which is not what its shape {} holds", name,
              tensor.values.size(), tensor.shape);
}

}  // namespace enc8::detail
