#include "nn/key_store.h"

#include <algorithm>
#include <array>

namespace enc8::detail {

KeyStore::KeyStore(MemoryPlan& memory, const HeadSizes& sizes, size_t batch, size_t tokens, size_t threads,
                   size_t input_width)
    : sizes_(sizes), list_(memory, batch, tokens) {
  // Each thread gets room for the longest sample, and for enough short ones that its tiles are mostly full.
  const size_t longest = divide_up(tokens, kBlockKeys), for_short = std::clamp<size_t>(batch, 8, 64);
  const size_t count = std::min(batch * longest, threads * std::max(longest, for_short));
  const size_t keys = std::min(batch * tokens, count * kBlockKeys);
  const size_t block_bytes = KeyBlock::bytes(sizes.head_size);
  blocks_ = {memory.array<std::byte>(block_bytes * sizes.heads, count), block_bytes};
  arrived_ = memory.objects(count, [](size_t) { return std::atomic<uint32_t>(0); });
  if (input_width != 0)
    inputs_ = {memory.padded_rows<uint8_t>(keys, input_width), memory.array<RowScale>(keys)};
  if (threads > 1 && sizes.come_apart())
    results_ = memory.padded_rows<float>(std::min(batch * tokens, kMostTokensByHeads), sizes.width());
}

size_t KeyStore::start_group(size_t first) {
  start_ = list_.sample(first);
  const auto fits = [&](size_t sample) {
    return first_block(sample) + divide_up(list_.sample(sample).keys, kBlockKeys) <= arrived_.size();
  };
  size_t end = first + 1;
  while (end < list_.samples() && fits(end)) ++end;
  return end;
}

std::optional<ByteRows> KeyStore::inputs(TokenTile tile) const {
  const std::span<const Token> keys = list_.all().subspan(start_.first_key);
  if (!inputs_.scales || tile.offset + tile.size() > keys.size()) return std::nullopt;
  if (!std::ranges::equal(tile.tokens, keys.subspan(tile.offset, tile.size()))) return std::nullopt;
  return inputs_.from(tile.offset);
}

void KeyStore::store(TokenTile tile, HeadRange heads, Rows<const float> keys, Rows<const float> values,
                     bool seven_bits, const Masks& masks, std::byte* kernel_scratch, Worker& worker) {
  const KernelSet& kernels = worker.kernels;
  for (size_t i = 0; i < tile.size();) {
    const KeyList::Sample& sample = list_.sample(tile[i].sample);
    const size_t rank = start_.first_key + tile.offset + i - sample.first_key;  // among the sample's keys
    const size_t index = first_block(tile[i].sample) + rank / kBlockKeys, first_slot = rank % kBlockKeys;
    const size_t slots = std::min(kBlockKeys, sample.keys - (rank - first_slot));
    const size_t count = std::min(slots - first_slot, tile.size() - i);
    std::array<float, kBlockKeys> addends;
    for (size_t n = 0; n < count; ++n) addends[n] = masks.key_addend(tile[i + n]);
    for (size_t head = 0; head < heads.count; ++head) {
      const size_t column = head * sizes_.head_size;
      const NewKeys some = {keys.from(i, column), values.from(i, column), addends.data(),        count,
                            first_slot,           sizes_.head_size,       &worker.overflowed[i], seven_bits};
      kernels.attention->store(some, block(index, heads.first + head), kernel_scratch);
    }
    i += count;

    // Several threads may fill one block. Whichever brings its last keys seals it, which saves a barrier.
    if (count < slots) {
      if (arrived_[index].fetch_add(static_cast<uint32_t>(count), std::memory_order_acq_rel) + count < slots)
        continue;
      arrived_[index].store(0, std::memory_order_relaxed);
    }
    for (size_t head = 0; head < heads.count; ++head) {
      kernels.attention->seal(slots, sizes_.head_size, block(index, heads.first + head));
    }
  }
}

}  // namespace enc8::detail
