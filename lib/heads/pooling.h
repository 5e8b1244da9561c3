#pragma once

// Pooling makes one row of a sample's tokens: a part as wide as the model for each of its modes.

#include <cstddef>
#include <span>

#include "format/file.h"
#include "kernels/rows.h"
#include "nn/sequence.h"

namespace enc8::detail {

struct Pooling {
  static constexpr size_t kMaxModes = 8;
  static constexpr size_t kMostPicked = 2;

  // Whether it reads at most kMostPicked tokens of a sample, so that the last layer can leave out the others.
  bool picks_tokens() const;

  // In both calls, `tokens` are a sample's unpadded ones, at least one, and the first `prompt` of them are a
  // prompt's.
  std::span<const Token> picked(std::span<const Token> tokens, size_t prompt) const;
  void apply(TokenRows<const float> hidden, std::span<const Token> tokens, size_t prompt, float* out,
             const RowKernels& rows) const;

  std::span<const schema::PoolingMode> modes() const { return {mode_list, mode_count}; }

  size_t width = 0;
  schema::PoolingMode mode_list[kMaxModes] = {};
  size_t mode_count = 0;
  size_t prefix_tokens = 0;  // left out of means and maxima
  bool skip_prompt = false;
};

}  // namespace enc8::detail
