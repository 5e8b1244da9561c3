#pragma once

// attention(q(x + pos), k(y + pos), v(y)), in two passes: all keys and values are stored, and then
// queries attend to them. For self-attention, x and y are the same sequence. Otherwise they share only their
// samples.

#include <cstddef>
#include <cstdint>

#include "nn/key_store.h"
#include "nn/linear.h"
#include "nn/masks.h"
#include "nn/sublayer_input.h"

namespace enc8::detail {

// Turns queries and keys by their tokens' positions. The Hadamard transform of each head must come after
// that, so it cannot be folded into the weights as it is otherwise.
struct Rotary {
  const float* frequencies = nullptr;
  Hadamard hadamard;
};

struct Attention {
  Linear key, value, query;
  const float* value_bias = nullptr;  // added to the result of each query that sees a key
  Linear out;
  HeadSizes sizes;
  bool values_share_input = false;  // they are made from the same bytes as the keys

  // Each of these may be left out. They go by a token's index in its sample, which counts padding.
  Rotary rotary = {};
  size_t window = 0;  // a query sees only the keys that are at most this far away
  RelativeBias bias = {};

  size_t first_head = 0;  // among the layer's, of which these may be only some
};

// For a thread that takes these heads of all tokens through `store_keys` and then `attend`. The heads
// must come apart.
Attention some_heads(Attention attention, HeadRange heads, const KernelSet& kernels);

struct AttentionScratch {
  AttentionScratch() = default;
  AttentionScratch(const ScratchPlan& plan, const HeadSizes& sizes)
      : heads(plan.memory.padded_rows<float>(plan.rows, sizes.width())),
        visible{plan.memory.array<uint32_t>(plan.rows), plan.memory.array<uint32_t>(plan.rows)},
        kernel(plan.memory.array<std::byte>(attention_scratch_bytes(sizes.head_size))) {}

  Rows<float> heads;  // keys; or queries, which become attention's results
  KeyRanges visible;
  std::byte* kernel = nullptr;
};

// Rounds the keys' input to bytes, for a tile of the store's group. They go to `keys` if it keeps them, and
// otherwise to `linear`.
void quantize_input(const Attention& attention, const SublayerInput& y, const KeyStore& keys,
                    const LinearScratch& linear, Worker& worker);

// Then stores the tile's keys and values. `spare` is padded rows as wide as all heads.
void store_keys(const Attention& attention, const SublayerInput& y, const Masks& masks, KeyStore& keys,
                Rows<float> spare, const AttentionScratch& scratch, const LinearScratch& linear,
                Worker& worker);

// Leaves the heads' results in scratch.heads. The product with `attention.out` is left to the caller.
void attend(const Attention& attention, const SublayerInput& x, const KeyStore& keys, const Masks& masks,
            const AttentionScratch& scratch, const LinearScratch& linear, Worker& worker);

}  // namespace enc8::detail
