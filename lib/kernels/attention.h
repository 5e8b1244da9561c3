#pragma once

// Fused integer attention for one head. No queries x keys matrix ever exists.
//
// Keys come in blocks of 64. With s a base-2 score and c the scale of the key's int8 value, a query needs
//     sum(2^s * c * value) / sum(2^s).
// The kernel works with t = s + log2(c). Within a block, the weights p = 2^(t - the block's largest t) can
// then be scaled to fill a byte, ready for an integer product with the values; the denominator is sum(p / c).
// Blocks are merged in float. A hidden key has t = -inf, hence p = 0, and no scale is shared between keys, so
// it changes no bit, whatever it holds.

#include <cstddef>
#include <cstdint>

#include "base/sizes.h"
#include "base/token.h"
#include "kernels/rows.h"

namespace enc8::detail {

inline constexpr size_t kBlockKeys = 64;

// Queries and keys up to this magnitude give finite scores. Values keep to it too, which bounds log2(c).
// Zeros take the place of a head that is larger, or NaN, so that it cannot spoil the tokens that attend to
// it.
inline constexpr float kLargestHeadValue = 1e17f;

// A head's channels, with the zeros that fill up its last vectors.
constexpr size_t padded_head_size(size_t head_size) { return round_up(head_size, 16); }

// One head of up to kBlockKeys keys. The int8 keys and values follow it, in an order that is the kernel's
// own. Its size is the same on every ISA, and it is 64-byte aligned.
struct KeyBlock {
  static constexpr size_t bytes(size_t head_size) {
    return sizeof(KeyBlock) + 2 * kBlockKeys * padded_head_size(head_size);
  }

  int8_t* keys() { return reinterpret_cast<int8_t*>(this + 1); }
  int8_t* values(size_t head_size) { return keys() + kBlockKeys * padded_head_size(head_size); }
  const int8_t* keys() const { return reinterpret_cast<const int8_t*>(this + 1); }
  const int8_t* values(size_t head_size) const { return keys() + kBlockKeys * padded_head_size(head_size); }

  float key_scales[kBlockKeys];
  float offsets[kBlockKeys];          // t minus the key's dot product with the query
  float value_factors[kBlockKeys];    // 1 / c
  int32_t negated_terms[kBlockKeys];  // for x86/paired_scores.h
};

// Consecutive keys on their way into one block.
struct NewKeys {
  Rows<const float> keys;          // the head's columns of padded rows
  Rows<const float> values;        // likewise
  const float* addends = nullptr;  // for each key, what a mask adds to all its base-2 scores
  size_t count = 0;
  size_t first_slot = 0;  // in the block
  size_t head_size = 0;
  bool* too_large = nullptr;  // for each key; set if it or its value passes kLargestHeadValue
  bool seven_bits = false;    // as in the jobs that will read them
};

// Supplies what masks with a query axis add to base-2 scores: -inf to hide a key.
class ScoreMask {
 public:
  virtual void fill(size_t query, size_t first_key, size_t keys, float* addends) const = 0;

 protected:
  ~ScoreMask() = default;
};

// Query i sees the keys from firsts[i] up to ends[i]. Neither list ever decreases.
struct KeyRanges {
  uint32_t* firsts = nullptr;
  uint32_t* ends = nullptr;
};

// What is added to a head's base-2 scores for the query's index less the key's, from -reach to reach.
struct RelativeBias {
  // So many entries at either end are equal, and greater distances take them too. The biases of neighbouring
  // queries are then one load, wherever the key is.
  static constexpr size_t kPlateau = 16;

  size_t length() const { return 2 * reach + 1; }
  RelativeBias of_head(size_t head) const { return {table ? table + head * length() : nullptr, reach}; }

  const float* table = nullptr;
  size_t reach = 0;
};

// The queries need not come from the same sequence as the keys.
struct AttentionJob {
  const KeyBlock& block(size_t first_key) const {
    return *reinterpret_cast<const KeyBlock*>(blocks[first_key / kBlockKeys]);
  }

  // The head's columns of padded rows: queries going in, results coming out.
  Rows<float> rows;
  size_t queries = 0;
  bool* too_large = nullptr;     // for each query; set if it passes kLargestHeadValue
  Rows<const std::byte> blocks;  // sealed
  size_t keys = 0;
  size_t head_size = 0;
  const float* value_bias = nullptr;  // added where a query sees a key; the result is zero where it sees none
  const KeyRanges* visible = nullptr;  // for a causal mask or a window
  const ScoreMask* mask = nullptr;
  RelativeBias bias = {};
  const Token* query_tokens = nullptr;  // these two are for the bias
  const Token* key_tokens = nullptr;
  bool seven_bits = false;  // queries and keys may give up a bit, where that makes the kernel faster
};

// `scratch` is attention_scratch_bytes() long, and 64-byte aligned.
struct AttentionKernel {
  // Quantizes keys and values into their slots. Threads may fill different slots of one block at once.
  void (*store)(const NewKeys& keys, KeyBlock& block, std::byte* scratch);

  // Makes a block ready for `attend`, once its first `keys` slots are filled.
  void (*seal)(size_t keys, size_t head_size, KeyBlock& block);

  void (*attend)(const AttentionJob& job, std::byte* scratch);
};

// No kernel works on more queries at once.
inline constexpr size_t kMaxTileQueries = 32;

// A query keeps a float and a byte for each channel, and two floats and a byte for each key of a block. One
// more byte for each covers the values that its sums start from, or the next block's weights.
constexpr size_t attention_scratch_bytes(size_t head_size) {
  return kMaxTileQueries * (6 * padded_head_size(head_size) + 10 * kBlockKeys);
}

}  // namespace enc8::detail
