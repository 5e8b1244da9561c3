#include "nn/key_store.h"

#include <algorithm>

namespace enc8::detail {

KeyStore::KeyStore(MemoryPlan& memory, const KernelSet& kernels, const HeadSizes& sizes, size_t batch,
                   size_t tokens)
    : sizes_(sizes), list_(memory, batch, tokens) {
  const size_t count = batch * divide_up(tokens, kBlockKeys);
  const size_t block_bytes = key_block_bytes(*kernels.gemm, sizes.head_size);
  blocks_ = {memory.array<std::byte>(block_bytes * sizes.heads, count), block_bytes};
  arrived_ = memory.objects(count, [](size_t) { return std::atomic<uint32_t>(0); });
}

void KeyStore::store_one(const float* key, const float* value, float addend, size_t index, size_t slot,
                         const RowKernels& kernels) {
  const auto [heads, head_size] = sizes_;
  const size_t bytes_apart = blocks_.stride, floats_apart = bytes_apart / sizeof(float);
  const size_t row = slot * KeyBlock::row_bytes(head_size);
  KeyBlock& first = block(index, 0);
  kernels.quantize_heads(key, heads, head_size, {first.keys() + row, bytes_apart},
                         {first.key_scales + slot, floats_apart});
  kernels.quantize_heads(value, heads, head_size, {first.values(head_size) + row, bytes_apart},
                         {first.value_scales + slot, floats_apart});
  for (size_t head = 0; head < heads; ++head) block(index, head).offsets[slot] = addend;
}

void KeyStore::store(TokenTile tile, Rows<const float> keys, Rows<const float> values, const Masks& masks,
                     std::byte* kernel_scratch, const KernelSet& kernels) {
  for (size_t i = 0; i < tile.size();) {
    const KeyList::Sample& sample = list_.sample(tile[i].sample);
    const size_t rank = tile.offset + i - sample.first_key;  // among the sample's keys
    const size_t index = sample.first_block + rank / kBlockKeys, first_slot = rank % kBlockKeys;
    const size_t slots = std::min(kBlockKeys, sample.keys - (rank - first_slot));
    const size_t count = std::min(slots - first_slot, tile.size() - i);
    for (size_t slot = first_slot; slot < first_slot + count; ++slot, ++i) {
      store_one(keys[i], values[i], masks.key_addend(tile[i]), index, slot, *kernels.rows);
    }

    // Several threads may fill one block. Whichever brings its last keys seals it, which saves a barrier.
    if (arrived_[index].fetch_add(static_cast<uint32_t>(count), std::memory_order_acq_rel) + count < slots)
      continue;
    arrived_[index].store(0, std::memory_order_relaxed);
    for (size_t head = 0; head < sizes_.heads; ++head) {
      kernels.attention->seal(*kernels.gemm, slots, sizes_.head_size, block(index, head), kernel_scratch);
    }
  }
}

}  // namespace enc8::detail
