#include "nn/key_store.h"

#include <algorithm>
#include <array>

namespace enc8::detail {

KeyStore::KeyStore(MemoryPlan& memory, const HeadSizes& sizes, size_t batch, size_t tokens,
                   size_t input_width)
    : sizes_(sizes), list_(memory, batch, tokens) {
  const size_t count = batch * divide_up(tokens, kBlockKeys);
  const size_t block_bytes = KeyBlock::bytes(sizes.head_size);
  blocks_ = {memory.array<std::byte>(block_bytes * sizes.heads, count), block_bytes};
  arrived_ = memory.objects(count, [](size_t) { return std::atomic<uint32_t>(0); });
  if (input_width != 0)
    inputs_ = {memory.padded_rows<uint8_t>(batch * tokens, input_width),
               memory.array<RowScale>(batch * tokens)};
}

std::optional<ByteRows> KeyStore::inputs(TokenTile tile) const {
  const std::span<const Token> keys = list_.all();
  if (!inputs_.scales || tile.offset + tile.size() > keys.size()) return std::nullopt;
  if (!std::ranges::equal(tile.tokens, keys.subspan(tile.offset, tile.size()))) return std::nullopt;
  return inputs_.from(tile.offset);
}

void KeyStore::store(TokenTile tile, Rows<const float> keys, Rows<const float> values, bool seven_bits,
                     const Masks& masks, std::byte* kernel_scratch, Worker& worker) {
  const KernelSet& kernels = worker.kernels;
  for (size_t i = 0; i < tile.size();) {
    const KeyList::Sample& sample = list_.sample(tile[i].sample);
    const size_t rank = tile.offset + i - sample.first_key;  // among the sample's keys
    const size_t index = sample.first_block + rank / kBlockKeys, first_slot = rank % kBlockKeys;
    const size_t slots = std::min(kBlockKeys, sample.keys - (rank - first_slot));
    const size_t count = std::min(slots - first_slot, tile.size() - i);
    std::array<float, kBlockKeys> addends;
    for (size_t n = 0; n < count; ++n) addends[n] = masks.key_addend(tile[i + n]);
    for (size_t head = 0; head < sizes_.heads; ++head) {
      const size_t column = head * sizes_.head_size;
      const NewKeys some = {keys.from(i, column), values.from(i, column), addends.data(),        count,
                            first_slot,           sizes_.head_size,       &worker.overflowed[i], seven_bits};
      kernels.attention->store(some, block(index, head), kernel_scratch);
    }
    i += count;

    // Several threads may fill one block. Whichever brings its last keys seals it, which saves a barrier.
    if (arrived_[index].fetch_add(static_cast<uint32_t>(count), std::memory_order_acq_rel) + count < slots)
      continue;
    arrived_[index].store(0, std::memory_order_relaxed);
    for (size_t head = 0; head < sizes_.heads; ++head) {
      kernels.attention->seal(slots, sizes_.head_size, block(index, head));
    }
  }
}

}  // namespace enc8::detail
