#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "nn/layer.h"
#include "nn/team.h"

namespace enc8::detail {

struct Stack {
  // The first `count` layers, without the final norm.
  Stack first(size_t count) const { return {sizes, layers.first(count), std::nullopt}; }

  LayerSizes sizes;
  std::span<const Layer> layers;
  std::optional<Norm> final_norm;
};

// The tokens to compute, each list in order of sample and index.
struct RowLists {
  std::span<const Token> all;     // includes every key
  std::span<const Token> wanted;  // those whose output is read; the rest serve the last layer only as keys
};

// What a decoder attends to.
struct Memory {
  const Sequence& sequence;
  KeyStore& keys;
};

// How many tokens a thread should take through a layer at once, given that there are `tokens` for it in all.
size_t choose_tile_rows(const LayerSizes& sizes, size_t tokens);

// Updates sequence.x. Each KeyStore has its list filled. `memory` is for layers with cross-attention, and
// must hold the keys of all samples at once.
void run_stack(const Stack& stack, const Sequence& sequence, const RowLists& rows, const Masks& masks,
               KeyStore& keys, const Team& team, const Memory* memory = nullptr);

}  // namespace enc8::detail
