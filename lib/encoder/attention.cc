#include <algorithm>

#include "encoder/stages.h"

namespace enc8::detail {
namespace {

// A pass starts by reading rows that have left the core's caches, and in sequence-first layout not in order.
// GCC deletes a call that does nothing but prefetch, hence the forced inlining.
[[gnu::always_inline]] inline void prefetch_token(const Block& block, size_t i) {
  constexpr size_t kLine = 64 / sizeof(float);
  if (i >= block.size()) return;
  const float* x = block.x(i);
  const float* pos = block.batch.pos.first ? block.batch.pos[block.tokens[i]] : x;
  for (size_t j = 0; j < block.config.width; j += kLine) {
    __builtin_prefetch(x + j);
    __builtin_prefetch(pos + j);
  }
}

// Queries and keys see the positions; values never do.
const float* placed_input(const Block& block, const Layer& layer, size_t i) {
  prefetch_token(block, i + 2);
  const float* input = block.sublayer_input(i, layer.norm1);
  if (!block.batch.pos.first) return input;
  block.rows.add(input, block.batch.pos[block.tokens[i]], block.config.width, block.worker.staged);
  return block.worker.staged;
}

// Zeros take the place of a row that is too large, so that it cannot spoil the tokens that attend to it.
void bound(const Block& block, size_t i, float* row) {
  const bool bounded = block.rows.magnitude(row, block.config.width) <= kLargestHeadValue;
  block.expect_finite(i, bounded);
  if (!bounded) std::fill_n(row, block.config.width, 0.0f);
}

void store_key(const Block& block, size_t i, size_t key_block, size_t slot) {
  const Workspace& space = block.batch.space;
  const size_t heads = block.config.heads, head_size = block.network.head_size();
  const size_t bytes_apart = space.key_blocks.stride, floats_apart = bytes_apart / sizeof(float);
  const size_t row = slot * KeyBlock::row_bytes(head_size);
  KeyBlock& first = space.key_block(key_block, 0);

  float* key = block.worker.heads[i];
  float* value = block.worker.deltas[i];
  bound(block, i, key);
  bound(block, i, value);
  block.rows.quantize_heads(key, heads, head_size, {first.keys() + row, bytes_apart},
                            {first.key_scales + slot, floats_apart});
  block.rows.quantize_heads(value, heads, head_size, {first.values(head_size) + row, bytes_apart},
                            {first.value_scales + slot, floats_apart});
  const float addend = block.batch.masks.key_addend(block.tokens[i]);
  for (size_t head = 0; head < heads; ++head) space.key_block(key_block, head).offsets[slot] = addend;
}

// Several threads may fill one block. Whichever brings its last keys seals it, which saves a barrier.
void seal_if_complete(const Block& block, size_t key_block, size_t arrived, size_t keys) {
  const Workspace& space = block.batch.space;
  std::atomic<uint32_t>& stored = space.stored_keys[key_block];
  if (stored.fetch_add(static_cast<uint32_t>(arrived), std::memory_order_acq_rel) + arrived < keys) return;
  stored.store(0, std::memory_order_relaxed);
  for (size_t head = 0; head < block.config.heads; ++head) {
    block.kernels.attention->seal(block.kernels.gemm, keys, block.network.head_size(),
                                  space.key_block(key_block, head), block.worker.attention_scratch);
  }
}

class HeadMask final : public ScoreMask {
 public:
  HeadMask(const Masks& masks, size_t head, std::span<const Token> queries, std::span<const Token> keys)
      : masks_(masks), head_(head), queries_(queries), keys_(keys) {}

  void fill(size_t query, size_t first_key, size_t keys, float* addends) const override {
    masks_.fill(queries_[query], head_, keys_.subspan(first_key, keys), addends);
  }

 private:
  const Masks& masks_;
  size_t head_;
  std::span<const Token> queries_;
  std::span<const Token> keys_;
};

// Replaces `count` queries of one sample, from the block's `first`, with their results.
void attend_within_sample(const Block& block, const Layer& layer, size_t first, size_t count) {
  const Batch& batch = block.batch;
  const Workspace& space = batch.space;
  const size_t heads = block.config.heads, head_size = block.network.head_size();
  const std::span<const Token> queries = block.tokens.subspan(first, count);
  const SampleKeys& sample = space.samples[queries.front().sample];
  const uint32_t* visible = batch.inputs.causal ? space.visible + (queries.data() - space.rows) : nullptr;

  for (size_t head = 0; head < heads; ++head) {
    const HeadMask mask(batch.masks, head, queries, batch.keys.subspan(sample.first_key, sample.count));
    const AttentionJob job = {
        .rows = {block.worker.heads[first] + head * head_size, block.worker.heads.stride},
        .queries = count,
        .blocks = {space.key_blocks[sample.first_block * heads + head], space.key_blocks.stride * heads},
        .keys = sample.count,
        .head_size = head_size,
        .value_bias = layer.value_bias + head * head_size,
        .visible = visible,
        .mask = batch.masks.vary() ? &mask : nullptr};
    block.kernels.attention->attend(block.kernels.gemm, job, block.worker.attention_scratch);
  }
  const uint64_t pairs = uint64_t{count} * (visible ? (visible[0] + visible[count - 1]) / 2 : sample.count);
  block.worker.stopwatch.lap(Stage::kAttention, 4 * pairs * block.config.width);
}

}  // namespace

void store_keys(const Block& block, const Layer& layer) {
  const Workspace& space = block.batch.space;
  Worker& worker = block.worker;
  block.apply(
      layer.key, [&](size_t i) { return placed_input(block, layer, i); }, worker.heads, Stage::kQkv);
  block.apply(
      layer.value, [&](size_t i) { return block.sublayer_input(i, layer.norm1); }, worker.deltas,
      Stage::kQkv);

  for (size_t i = 0; i < block.size();) {
    const SampleKeys& sample = space.samples[block.tokens[i].sample];
    const size_t key = &block.tokens[i] - (space.keys + sample.first_key);
    const size_t key_block = sample.first_block + key / kBlockKeys, slot = key % kBlockKeys;
    const size_t keys = std::min(kBlockKeys, sample.count - (key - slot));
    const size_t arrived = std::min(keys - slot, block.size() - i);
    for (size_t n = 0; n < arrived; ++n) store_key(block, i + n, key_block, slot + n);
    seal_if_complete(block, key_block, arrived, keys);
    i += arrived;
  }
  worker.stopwatch.lap(Stage::kStoreKeys);
}

void attend(const Block& block, const Layer& layer) {
  Worker& worker = block.worker;
  block.apply(
      layer.query, [&](size_t i) { return placed_input(block, layer, i); }, worker.heads, Stage::kQkv);
  for (size_t i = 0; i < block.size(); ++i) bound(block, i, worker.heads[i]);

  for (size_t first = 0, end = 0; first < block.size(); first = end) {
    while (end < block.size() && block.tokens[end].sample == block.tokens[first].sample) ++end;
    attend_within_sample(block, layer, first, end - first);
  }

  block.apply(
      layer.out, [&](size_t i) { return worker.heads[i]; }, worker.deltas, Stage::kOut);
  for (size_t i = 0; i < block.size(); ++i) block.add_residual(i, worker.deltas[i], layer.norm1);
  worker.stopwatch.lap(Stage::kNorm);
}

}  // namespace enc8::detail
