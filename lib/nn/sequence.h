#pragma once

// Tokens, and the rows of floats that belong to them.

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/rows.h"
#include "base/token.h"
#include "enc8/tensor.h"

namespace enc8::detail {

// The first two axes of a tensor with a row for each token.
struct Extent {
  Shape shape(size_t width) const {
    return layout == Layout::kBatchFirst ? Shape{batch, tokens, width} : Shape{tokens, batch, width};
  }

  size_t batch = 0;
  size_t tokens = 0;
  Layout layout = Layout::kBatchFirst;
};

// Finds a token's row in a tensor of either layout.
template <class T>
struct TokenRows {
  T* operator[](Token token) const {
    return first + token.sample * sample_stride + token.index * token_stride;
  }
  // The rows of the sample's tokens, from this one on.
  Rows<T> from(Token token) const { return {(*this)[token], token_stride}; }
  operator TokenRows<const T>() const { return {first, sample_stride, token_stride}; }

  T* first = nullptr;
  size_t sample_stride = 0;
  size_t token_stride = 0;
};

// A batch of one serves every sample.
template <class T>
TokenRows<T> token_rows(T* first, const Extent& extent, size_t width) {
  const bool batch_first = extent.layout == Layout::kBatchFirst;
  const size_t sample_stride = batch_first ? extent.tokens * width : width;
  return {first, extent.batch == 1 ? 0 : sample_stride, batch_first ? width : extent.batch * width};
}

// Counts the passes of a run: 0 is the stem, and the layers follow from 1.
using Step = uint16_t;
inline constexpr Step kNoStep = UINT16_MAX;

// A batch on its way through a stack.
struct Sequence {
  size_t width = 0;
  TokenRows<float> x;          // the residual stream, which each layer updates in place
  TokenRows<const float> pos;  // added to the inputs of queries and keys; may be null
  // The step at which each row stopped being finite, or kNoStep. The run goes on with harmless values in such
  // a row's place, so that it cannot spoil the others, and its caller decides what to report.
  TokenRows<Step> overflows;
};

// Consecutive entries of a list of tokens, which one thread takes through a pass.
struct TokenTile {
  static constexpr size_t kMaxSize = 128;

  size_t size() const { return tokens.size(); }
  Token operator[](size_t i) const { return tokens[i]; }

  // How many tokens from `first` on, up to `most`, follow each other in one sample. Their rows are evenly
  // spaced.
  size_t run_length(size_t first, size_t most) const {
    const Token start = tokens[first];
    size_t length = 1;
    while (length < most && first + length < size() && tokens[first + length].sample == start.sample &&
           tokens[first + length].index == start.index + length) {
      ++length;
    }
    return length;
  }

  std::span<const Token> tokens;
  size_t offset = 0;  // of the first, in the list
};

}  // namespace enc8::detail
