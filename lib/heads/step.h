#pragma once

#include <cstddef>
#include <optional>

#include "format/file.h"
#include "kernels/rows.h"

namespace enc8::detail {

// y = normalize(norm(activation(linear(x)) + shortcut(x))), in float. Every part is optional.
struct HeadStep {
  // Whether `y` may be the caller's rows of `length`, which have no padding. Many logits then need no
  // scratch.
  bool writes_answer(size_t length) const {
    return outputs == length && activation == schema::HeadActivation::Identity && !shortcut;
  }

  // Takes `count` rows. `spare` has room for as many, and is used by a shortcut. False after an overflow in
  // the norm, which would leave no trace.
  bool apply(Rows<const float> x, size_t count, Rows<float> y, Rows<float> spare,
             const RowKernels& rows) const;

  size_t outputs = 0;
  std::optional<FloatMatrix> linear = {};
  schema::HeadActivation activation = schema::HeadActivation::Identity;
  bool residual = false;  // adds x itself, or `shortcut` of it
  std::optional<FloatMatrix> shortcut = {};
  std::optional<Norm> norm = {};
  bool normalize = false;
};

}  // namespace enc8::detail
