#include "engine/padding.h"

#include "engine/engine.h"
#include "tasks/input_masks.h"

namespace enc8::tools {

std::vector<bool> padded_rows(const Inputs& inputs, size_t batch, size_t tokens) {
  const Shape& kept = inputs.attention_mask.flags.shape;
  const detail::InputMasks masks = require(detail::InputMasks::check(
      {.key_padding_mask = inputs.key_padding_mask, .attention_mask = inputs.attention_mask}, {batch, tokens},
      kept.rank == 4 ? kept[1] : 1));

  std::vector<bool> padded(batch * tokens);
  for (detail::Token token; token.sample < batch; ++token.sample) {
    for (token.index = 0; token.index < tokens; ++token.index) {
      const size_t row = inputs.layout == Layout::kSequenceFirst ? token.index * batch + token.sample
                                                                 : token.sample * tokens + token.index;
      padded[row] = masks.is_padding(token);
    }
  }
  return padded;
}

}  // namespace enc8::tools
