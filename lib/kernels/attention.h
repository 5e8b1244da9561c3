#pragma once

// Fused integer attention for one head. No queries x keys matrix ever exists.
//
// Keys come in blocks of 64. With s a base-2 score and c the scale of the key's int8 value, a query needs
//     sum(2^s * c * value) / sum(2^s).
// Kernels work with t = s + log2(c). Within a block, p = top * 2^(t - the block's largest t) then fills the
// byte range by construction, and is ready for an integer product with the values; the denominator is
// sum(p / c). Blocks are merged in float. A hidden key has t = -inf, hence p = 0, whatever it holds.

#include <cstddef>
#include <cstdint>

#include "base/sizes.h"
#include "kernels/gemm.h"
#include "kernels/rows.h"

namespace enc8::detail {

inline constexpr size_t kBlockKeys = 64;

// Queries and keys up to this magnitude give finite scores. Values keep to it too, which bounds log2(c).
inline constexpr float kLargestHeadValue = 1e17f;

// What precedes a block's int8 keys and values. `seal` turns the first meanings into the second.
struct KeyBlock {
  static constexpr size_t row_bytes(size_t head_size) { return round_up(head_size, 16); }

  // kBlockKeys rows of row_bytes() each, until `seal` rearranges them.
  int8_t* keys() { return reinterpret_cast<int8_t*>(this + 1); }
  int8_t* values(size_t head_size) { return keys() + kBlockKeys * row_bytes(head_size); }
  const int8_t* keys() const { return reinterpret_cast<const int8_t*>(this + 1); }
  const int8_t* values(size_t head_size) const { return keys() + kBlockKeys * row_bytes(head_size); }

  float key_scales[kBlockKeys];
  float offsets[kBlockKeys];       // what a mask adds to the key's scores; then that plus log2(c)
  float value_scales[kBlockKeys];  // c; then 1 / c
};

// Supplies what masks with a query axis add to base-2 scores: -inf to hide a key.
class ScoreMask {
 public:
  virtual void fill(size_t query, size_t first_key, size_t keys, float* addends) const = 0;

 protected:
  ~ScoreMask() = default;
};

struct AttentionJob {
  const KeyBlock& block(size_t first_key) const {
    return *reinterpret_cast<const KeyBlock*>(blocks[first_key / kBlockKeys]);
  }

  // The head's columns of padded rows: queries going in, results coming out.
  Rows<float> rows;
  size_t queries = 0;
  Rows<const std::byte> blocks;  // sealed
  size_t keys = 0;
  size_t head_size = 0;
  const float* value_bias = nullptr;  // added where a query sees a key; the result is zero where it sees none
  const uint32_t* visible = nullptr;  // if causal, how many keys each query sees; never decreasing
  const ScoreMask* mask = nullptr;
};

// `gemm` is the ISA's dense kernel, and `scratch` is 64-byte aligned.
struct AttentionKernel {
  void (*seal)(const GemmKernel& gemm, size_t keys, size_t head_size, KeyBlock& block, std::byte* scratch);
  void (*attend)(const GemmKernel& gemm, const AttentionJob& job, std::byte* scratch);
};

// No kernel works on more queries at once.
inline constexpr size_t kMaxTileQueries = 32;

// Where attention on XNNPACK's kernels keeps its packed values, after its packed keys.
constexpr size_t packed_values_offset(const Packing& packing, size_t head_size) {
  return round_up(packing.bytes(kBlockKeys, head_size), 64);
}

constexpr size_t key_block_bytes(const GemmKernel& gemm, size_t head_size) {
  const size_t plain = 2 * kBlockKeys * KeyBlock::row_bytes(head_size);
  const size_t packed =
      packed_values_offset(gemm.packing, head_size) + gemm.packing.bytes(head_size, kBlockKeys);
  // Only XNNPACK's kernels take signed rows, and only they serve attention.
  return sizeof(KeyBlock) + round_up(gemm.signed_rows && packed > plain ? packed : plain, 64);
}

// Per query of a tile: three rows as long as a head, and three as long as a block.
constexpr size_t attention_scratch_bytes(size_t head_size) {
  return kMaxTileQueries * 3 * sizeof(float) * (row_stride<float>(head_size) + kBlockKeys);
}

}  // namespace enc8::detail
