#pragma once

// A Transformer layer:
//
//   post-norm:  x = norm1(x + attend(x));  x = norm2(x + feed(x))
//   pre-norm:   x = x + attend(norm1(x));  x = x + feed(norm2(x))
//
// A decoder's layer has a third step between the two, of the same form, which attends to an encoder's output.

#include <cstddef>
#include <optional>

#include "nn/attention.h"
#include "nn/feed_forward.h"

namespace enc8::detail {

struct LayerSizes {
  bool from_memory() const { return comes_from_memory(width, width); }
  size_t kept_input_width() const { return shared_input ? width : 0; }

  size_t width = 0;
  HeadSizes attention;
  FeedForwardSizes feed;
  bool shared_input = false;  // queries are made from the same bytes as keys
};

struct CrossAttention {
  Norm norm;
  Attention attention;
};

struct Layer {
  LayerSizes sizes;
  bool pre_norm = false;
  Norm norm1;  // a pre-norm layer may go without; it then has no weight
  Attention attention;
  std::optional<CrossAttention> cross;
  Norm norm2;
  FeedForward feed;
};

struct LayerScratch {
  LayerScratch(const ScratchPlan& plan, const LayerSizes& sizes);

  LinearScratch linear;
  Rows<float> result;  // of a sublayer, or its values; and until those are made, SublayerInput's staging
  // These two share their memory.
  AttentionScratch attention;
  FeedForwardScratch feed;
};

// The start of the first pass, by itself. Only where values share the keys' input: `keys` then keeps the
// bytes.
void quantize_layer_input(const Layer& layer, const Sequence& sequence, TokenTile tile, const KeyStore& keys,
                          Worker& worker);

// The first pass, on a tile of the keys of the store's group; or the rest of it, if they are `quantized`.
void store_layer_keys(const Layer& layer, const Sequence& sequence, TokenTile tile, const Masks& masks,
                      KeyStore& keys, bool quantized, Worker& worker);

// The first pass for its cross-attention, on a tile of the encoder's output.
void store_memory_keys(const Layer& layer, const Sequence& memory, TokenTile tile, KeyStore& keys,
                       Worker& worker);

// For a layer that has only `some_heads`, once their keys are stored: adds their results to those that `keys`
// gathers.
void attend_with_some_heads(const Layer& layer, const Sequence& sequence, TokenTile tile, const Masks& masks,
                            const KeyStore& keys, Worker& worker);

// The second pass, once all keys are stored: takes a tile through the rest of the layer while it is in cache.
// If the heads' results are `gathered`, it starts from those. `memory_keys` may be null without
// cross-attention.
void run_layer(const Layer& layer, const Sequence& sequence, TokenTile tile, const Masks& masks,
               const KeyStore& keys, bool gathered, const KeyStore* memory_keys, Worker& worker);

}  // namespace enc8::detail
