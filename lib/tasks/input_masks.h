#pragma once

// The caller's masks, checked and brought to one form.

#include <cstddef>

#include "enc8/encoder.h"
#include "nn/masks.h"

namespace enc8::detail {

class InputMasks {
 public:
  static Result<InputMasks> check(const Inputs& inputs, const Extent& extent, size_t heads);

  // Whether key_padding_mask, or an attention_mask with no query axis, hides the token from every head.
  bool is_padding(Token token) const;

  // What is left for attention to do, once padding is out of the list of keys.
  Masks for_attention() const;

 private:
  MaskView key_padding_, src_, attention_;
  size_t heads_ = 0;
  bool causal_ = false;
};

}  // namespace enc8::detail
