#pragma once

// One run's inputs, checked, and the lists of tokens to work on.

#include <cstddef>
#include <span>

#include "enc8/encoder.h"
#include "encoder/arguments.h"
#include "encoder/masks.h"
#include "encoder/workspace.h"

namespace enc8::detail {

// Finds a token's row in a tensor of either layout.
template <class T>
struct TokenRows {
  T* operator[](Token token) const {
    return first + token.sample * sample_stride + token.index * token_stride;
  }

  T* first = nullptr;
  size_t sample_stride = 0;
  size_t token_stride = 0;
};

// A batch of one serves every sample.
template <class T>
TokenRows<T> token_rows(T* first, const Extent& extent, size_t width, Layout layout) {
  const bool batch_first = layout == Layout::kBatchFirst;
  const size_t sample_stride = batch_first ? extent.tokens * width : width;
  return {first, extent.batch == 1 ? 0 : sample_stride, batch_first ? width : extent.batch * width};
}

struct Batch {
  // Checks the masks and every value, and fills the workspace's lists. Writes nothing to `stream`.
  // `extent` has come from check_inputs.
  static Result<Batch> plan(const Workspace& space, const Inputs& inputs, const Extent& extent, float* stream,
                            bool skip_padded_rows);

  size_t flat_index(Token token) const { return token.sample * extent.tokens + token.index; }
  TokenState& state(Token token) const { return space.states[flat_index(token)]; }

  const Workspace& space;
  const Inputs& inputs;
  Extent extent;
  Masks masks;
  TokenRows<float> stream;  // the residual stream, which ends as the output
  TokenRows<const float> features;
  TokenRows<const float> pos;  // may be null
  std::span<const Token> rows;
  std::span<const Token> keys;
};

}  // namespace enc8::detail
