#pragma once

// Masks as attention reads them. They point into the caller's tensors, which have been checked.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "nn/sequence.h"

namespace enc8::detail {

// A mask of flags or of floats, on the axes (sample, head, query, key).
struct MaskView {
  bool given() const { return flags || addends; }
  bool has_heads() const { return strides[1] != 0; }
  bool has_queries() const { return strides[2] != 0; }

  // Adds to each of `keys`' base-2 scores what the mask does: -inf if it hides the key.
  void add(Token query, size_t head, std::span<const Token> keys, float* scores) const;

  // The same for one key, of a mask with no query axis.
  float addend(Token key, size_t head = 0) const;
  bool hides(Token key, size_t head = 0) const;

  const uint8_t* flags = nullptr;
  const float* addends = nullptr;
  uint8_t hiding_flag = 1;
  std::array<size_t, 4> strides = {};  // 0 along the axes that the mask lacks
};

// What acts on the scores of keys that are not padding. All of it combines.
struct Masks {
  // What is added to all of a key's base-2 scores.
  float key_addend(Token key) const { return by_key.addend(key); }

  // What by_pair adds to one query's base-2 scores.
  bool has_pairs() const { return by_pair[0].given() || by_pair[1].given(); }
  void fill_pair_addends(Token query, size_t head, std::span<const Token> keys, float* addends) const;

  MaskView by_key = {};                  // the same for every query and head
  std::array<MaskView, 2> by_pair = {};  // of a query and a key
  bool causal = false;                   // hides the keys whose index is above the query's
};

}  // namespace enc8::detail
