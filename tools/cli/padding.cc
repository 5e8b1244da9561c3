#include "cli/padding.h"

namespace enc8::tools {
namespace {

bool hides(const HideMask& mask, size_t sample, size_t token) {
  constexpr float kHidingAddend = -1e4f;
  if (!mask.given()) return false;
  const size_t index = sample * mask.shape()[1] + token;
  return mask.flags.given() ? mask.flags.values[index] != 0 : mask.addends.values[index] <= kHidingAddend;
}

// Only a mask without a query axis makes padding, and only of a key that it hides from every head.
bool drops(const KeepMask& mask, size_t sample, size_t token) {
  const Shape& shape = mask.flags.shape;
  if (!mask.flags.given() || (shape.rank > 2 && shape[shape.rank - 2] != 1)) return false;
  const size_t heads = shape.rank == 4 ? shape[1] : 1, keys = shape[shape.rank - 1];
  for (size_t head = 0; head < heads; ++head) {
    // An axis of size 1 is broadcast.
    if (mask.flags.values[(sample % shape[0] * heads + head) * keys + token % keys] != 0) return false;
  }
  return true;
}

}  // namespace

bool is_padding(const Inputs& inputs, size_t sample, size_t token) {
  return hides(inputs.key_padding_mask, sample, token) || drops(inputs.attention_mask, sample, token);
}

std::vector<bool> padded_rows(const Inputs& inputs, size_t batch, size_t tokens) {
  std::vector<bool> padded(batch * tokens);
  for (size_t row = 0; row < padded.size(); ++row) {
    padded[row] = inputs.layout == Layout::kSequenceFirst ? is_padding(inputs, row % batch, row / batch)
                                                          : is_padding(inputs, row / tokens, row % tokens);
  }
  return padded;
}

}  // namespace enc8::tools
