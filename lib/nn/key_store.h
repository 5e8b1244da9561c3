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

  // Whether there are several, and each has whole panels of the weights to itself.
  bool come_apart() const { return heads > 1 && head_size % kFilePacking.nr == 0; }

  size_t heads = 0;
  size_t head_size = 0;
};

struct HeadRange {
  size_t first = 0;
  size_t count = 0;
};

// One layer's keys and values in int8: a KeyBlock for each head of each 64 entries of a KeyList. It holds
// those of a *group* of samples at a time, which bounds its size and keeps a large batch's keys in cache.
class KeyStore {
 public:
  // Threads with so few tokens between them would fill the same cache lines of a block, and leave attention's
  // vectors half empty. So they share out the heads instead.
  static constexpr size_t kMostTokensByHeads = 32;

  // For up to `batch` samples of `tokens` keys, in groups large enough to keep `threads` busy. With an
  // `input_width`, it also keeps the bytes that each key was made from, so that the same token's query can be
  // made from them too.
  KeyStore(MemoryPlan& memory, const HeadSizes& sizes, size_t batch, size_t tokens, size_t threads = 1,
           size_t input_width = 0);

  size_t heads() const { return sizes_.heads; }

  // To be filled before any key is stored.
  KeyList& list() { return list_; }
  const KeyList& list() const { return list_; }

  // Makes the group as many samples as fit, from `first` on, and returns the one after them. Until then, the
  // group starts at the first sample.
  size_t start_group(size_t first);

  // Quantizes the keys and values of a tile of the group's keys. Threads may store different tiles at once,
  // or different heads of all keys. The rows hold only those heads.
  // `seven_bits` and `kernel_scratch` are the attention kernel's.
  void store(TokenTile tile, HeadRange heads, Rows<const float> keys, Rows<const float> values,
             bool seven_bits, const Masks& masks, std::byte* kernel_scratch, Worker& worker);

  // Where those bytes are for a tile of any list of the group's tokens, if they are kept and its tokens are
  // these very keys.
  std::optional<ByteRows> inputs(TokenTile tile) const;

  // Where threads that share out the heads gather their results: a padded row for each token. Null if they
  // cannot.
  Rows<float> gathered_results() const { return results_; }

  // A sample's blocks for one head, once all of its keys are stored.
  Rows<const std::byte> blocks(size_t sample, size_t head) const {
    return {blocks_[first_block(sample) * sizes_.heads + head], blocks_.stride * sizes_.heads};
  }

 private:
  size_t first_block(size_t sample) const { return list_.sample(sample).first_block - start_.first_block; }

  KeyBlock& block(size_t index, size_t head) const {
    return *reinterpret_cast<KeyBlock*>(blocks_[index * sizes_.heads + head]);
  }

  HeadSizes sizes_;
  KeyList list_;
  KeyList::Sample start_;  // the group's first sample
  Rows<std::byte> blocks_;
  ByteRows inputs_;
  Rows<float> results_;
  std::span<std::atomic<uint32_t>> arrived_;  // for each 64 keys, how many are stored so far
};

}  // namespace enc8::detail
