#include "nn/attention.h"

#include <algorithm>

#include "enc8/encoder.h"

namespace enc8::detail {
namespace {

// The masks of one head of one sample, as the kernel asks for them.
class HeadMask final : public ScoreMask {
 public:
  HeadMask(const Masks& masks, std::span<const Token> queries, std::span<const Token> keys)
      : masks_(masks), queries_(queries), keys_(keys) {}

  void set_head(size_t head) { head_ = head; }

  void fill(size_t query, size_t first_key, size_t keys, float* addends) const override {
    masks_.fill_pair_addends(queries_[query], head_, keys_.subspan(first_key, keys), addends);
  }

 private:
  const Masks& masks_;
  size_t head_ = 0;
  std::span<const Token> queries_;
  std::span<const Token> keys_;
};

void rotate(const Attention& attention, TokenTile tile, Rows<float> rows, Worker& worker) {
  const auto& [frequencies, hadamard] = attention.rotary;
  if (!frequencies) return;
  const RowKernels& kernels = *worker.kernels.rows;
  const HeadSizes& sizes = attention.sizes;
  for (size_t i = 0; i < tile.size(); ++i) {
    kernels.rotate({frequencies, sizes.heads, sizes.head_size}, tile[i].index, rows[i]);
    kernels.hadamard(rows[i], hadamard, sizes.width(), rows[i]);
  }
  worker.stopwatch.lap(Stage::kQkv);
}

// Returns the number of pairs of a query and a key that it sees.
uint64_t find_visible_keys(std::span<const Token> queries, std::span<const Token> keys, size_t window,
                           bool causal, const KeyRanges& ranges) {
  const size_t before = window != 0 ? window : Limits::kMaxTokens, after = causal ? 0 : before;
  const auto count_below = [&](size_t index) {
    return static_cast<uint32_t>(std::ranges::lower_bound(keys, index, {}, &Token::index) - keys.begin());
  };
  uint64_t pairs = 0;
  for (size_t i = 0; i < queries.size(); ++i) {
    const size_t index = queries[i].index;
    ranges.firsts[i] = index <= before ? 0 : count_below(index - before);
    ranges.ends[i] = count_below(index + after + 1);
    pairs += ranges.ends[i] - ranges.firsts[i];
  }
  return pairs;
}

// For some tokens of one sample, from the tile's row `first` on: replaces their queries with their results.
void attend_within_sample(const Attention& attention, std::span<const Token> queries, size_t first,
                          const KeyStore& store, const Masks& masks, Rows<float> rows,
                          const AttentionScratch& scratch, Worker& worker) {
  const auto [heads, head_size] = attention.sizes;
  const size_t sample = queries.front().sample, count = queries.size();
  const std::span<const Token> keys = store.list().of_sample(sample);
  const bool ranged = masks.causal || attention.window != 0;
  const uint64_t pairs =
      ranged ? find_visible_keys(queries, keys, attention.window, masks.causal, scratch.visible)
             : uint64_t{count} * keys.size();

  HeadMask mask(masks, queries, keys);
  AttentionJob job = {.queries = count,
                      .too_large = &worker.overflowed[first],
                      .keys = keys.size(),
                      .head_size = head_size,
                      .visible = ranged ? &scratch.visible : nullptr,
                      .mask = masks.has_pairs() ? &mask : nullptr,
                      .query_tokens = queries.data(),
                      .key_tokens = keys.data(),
                      .seven_bits = attention.key.seven_bits()};
  for (size_t head = 0; head < heads; ++head) {
    const size_t in_layer = attention.first_head + head;
    mask.set_head(in_layer);
    job.rows = rows.from(first, head * head_size);
    job.blocks = store.blocks(sample, in_layer);
    job.value_bias = attention.value_bias + in_layer * head_size;
    job.bias = attention.bias.of_head(in_layer);
    worker.kernels.attention->attend(job, scratch.kernel);
  }
  worker.stopwatch.lap(Stage::kAttention, 4 * pairs * attention.sizes.width());
}

// Where the bytes that a tile's keys are made from stay, if the same tokens' queries can be made from them.
// Threads with only some heads would all write there at once, so they use it only if it was filled for them.
std::optional<ByteRows> kept_input(const Attention& attention, TokenTile tile, const KeyStore& keys) {
  const bool all_heads = attention.sizes.heads == keys.heads();
  return all_heads || attention.values_share_input ? keys.inputs(tile) : std::nullopt;
}

}  // namespace

Attention some_heads(Attention attention, HeadRange heads, const KernelSet& kernels) {
  const size_t first = heads.first * attention.sizes.head_size;
  attention.first_head = heads.first;
  attention.sizes.heads = heads.count;
  for (Linear* linear : {&attention.key, &attention.value, &attention.query})
    linear->matrix = some_outputs(linear->kernel(kernels), linear->matrix, first, attention.sizes.width());
  if (attention.rotary.frequencies) attention.rotary.hadamard.gains += first;
  return attention;
}

void quantize_input(const Attention& attention, const SublayerInput& y, const KeyStore& keys,
                    const LinearScratch& linear, Worker& worker) {
  const auto with_position = [&](size_t i) { return y.row_with_position(i); };
  const std::optional<ByteRows> kept = kept_input(attention, y.tile(), keys);
  quantize_tokens(attention.key, with_position, y.size(), kept ? linear.with_rows(*kept) : linear, worker);
}

void store_keys(const Attention& attention, const SublayerInput& y, const Masks& masks, KeyStore& keys,
                Rows<float> spare, const AttentionScratch& scratch, const LinearScratch& linear,
                Worker& worker) {
  const auto without_position = [&](size_t i) { return y.row(i); };
  const std::optional<ByteRows> kept = kept_input(attention, y.tile(), keys);
  const LinearScratch input = kept ? linear.with_rows(*kept) : linear;
  multiply_rows(attention.key, input, 0, y.size(), scratch.heads, worker, Stage::kQkv);
  rotate(attention, y.tile(), scratch.heads, worker);
  if (attention.values_share_input) {
    multiply_rows(attention.value, input, 0, y.size(), spare, worker, Stage::kQkv);
  } else {
    apply(attention.value, without_position, y.size(), spare, linear, worker, Stage::kQkv);
  }

  keys.store(y.tile(), {attention.first_head, attention.sizes.heads}, scratch.heads, spare,
             attention.key.seven_bits(), masks, scratch.kernel, worker);
  worker.stopwatch.lap(Stage::kStoreKeys);
}

void attend(const Attention& attention, const SublayerInput& x, const KeyStore& keys, const Masks& masks,
            const AttentionScratch& scratch, const LinearScratch& linear, Worker& worker) {
  const auto with_position = [&](size_t i) { return x.row_with_position(i); };
  const Rows<float> rows = scratch.heads;
  const std::optional<ByteRows> kept = kept_input(attention, x.tile(), keys);
  if (!kept) quantize_tokens(attention.query, with_position, x.size(), linear, worker);
  multiply_rows(attention.query, kept ? linear.with_rows(*kept) : linear, 0, x.size(), rows, worker,
                Stage::kQkv);
  rotate(attention, x.tile(), rows, worker);

  const std::span<const Token> tokens = x.tile().tokens;
  for (size_t first = 0, end = 0; first < tokens.size(); first = end) {
    while (end < tokens.size() && tokens[end].sample == tokens[first].sample) ++end;
    attend_within_sample(attention, tokens.subspan(first, end - first), first, keys, masks, rows, scratch,
                         worker);
  }
}

}  // namespace enc8::detail
