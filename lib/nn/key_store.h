#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/memory_plan.h"
#include "kernels/kernel_set.h"
#include "nn/key_list.h"
#include "nn/masks.h"
#include "nn/worker.h"

namespace enc8::detail {

struct HeadSizes {
  size_t width() const { return heads * head_size; }

  size_t heads = 0;
  size_t head_size = 0;
};

// One layer's keys and values in int8: a KeyBlock for each head of each 64 entries of a KeyList.
class KeyStore {
 public:
  // For up to `batch` samples of `tokens` keys. With an `input_width`, it also keeps the bytes that each key
  // was made from, so that the same token's value and query can be made from them too.
  KeyStore(MemoryPlan& memory, const HeadSizes& sizes, size_t batch, size_t tokens, size_t input_width = 0);

  // To be filled before any key is stored.
  KeyList& list() { return list_; }
  const KeyList& list() const { return list_; }

  // Quantizes the keys and values of a tile of list().all(). Threads may store different tiles at once.
  // `seven_bits` and `kernel_scratch` are the attention kernel's.
  void store(TokenTile tile, Rows<const float> keys, Rows<const float> values, bool seven_bits,
             const Masks& masks, std::byte* kernel_scratch, Worker& worker);

  // Where those bytes are for a tile of any list, if they are kept and its tokens are these very keys.
  std::optional<ByteRows> inputs(TokenTile tile) const;

  // A sample's blocks for one head, once all of its keys are stored.
  Rows<const std::byte> blocks(size_t sample, size_t head) const {
    return {blocks_[list_.sample(sample).first_block * sizes_.heads + head], blocks_.stride * sizes_.heads};
  }

 private:
  KeyBlock& block(size_t index, size_t head) const {
    return *reinterpret_cast<KeyBlock*>(blocks_[index * sizes_.heads + head]);
  }

  HeadSizes sizes_;
  KeyList list_;
  Rows<std::byte> blocks_;
  ByteRows inputs_;
  std::span<std::atomic<uint32_t>> arrived_;  // for each 64 keys, how many are stored so far
};

}  // namespace enc8::detail
