#include "nn/stack.h"

#include <algorithm>

#include "nn/norm.h"

namespace enc8::detail {
namespace {

void finish_rows(const std::optional<Norm>& norm, const Sequence& sequence, TokenTile tile, Worker& worker) {
  if (norm) normalize_in_place(*norm, sequence, tile, {}, worker);
  for (size_t i = 0; i < tile.size(); ++i)
    worker.expect_finite(i, worker.kernels.rows->all_finite(sequence.x[tile[i]], sequence.width));
  worker.stopwatch.lap(Stage::kNorm);
}

std::span<const Token> of_samples(std::span<const Token> tokens, size_t first, size_t end) {
  const auto start_of = [&](size_t sample) {
    return std::ranges::lower_bound(tokens, sample, {}, &Token::sample);
  };
  return {start_of(first), start_of(end)};
}

// In place of the first pass: each thread takes all tokens through some of the heads, up to their results.
void attend_by_heads(const Layer& layer, const Sequence& sequence, TokenTile key_tile, TokenTile query_tile,
                     Step step, const Masks& masks, KeyStore& keys, const Team& team) {
  const size_t heads = layer.sizes.attention.heads, parts = std::min(team.size(), heads);
  team.for_each_index(parts, [&](size_t part, Worker& worker) {
    const size_t first = heads * part / parts, end = heads * (part + 1) / parts;
    Layer own = layer;
    own.attention = some_heads(layer.attention, {first, end - first}, worker.kernels);
    store_layer_keys(own, sequence, key_tile, masks, keys, worker);
    worker.record_overflows(key_tile, sequence, step);
    attend_with_some_heads(own, sequence, query_tile, masks, keys, worker);
    worker.record_overflows(query_tile, sequence, step);
  });
}

// Seven bits save arithmetic, which does not set the pace where few rows meet the weights. Reading
// corrections would only add to the wait. A cache brings weights about four times as fast as memory, and two
// threads twice as fast as one, but more share the same way.
bool waits_for_weights(const Stack& stack, size_t rows, const Team& team) {
  const size_t few = team.leader().kernels.seven_bits.few_rows * std::min<size_t>(team.size(), 2);
  return rows <= (stack.sizes.from_memory() ? few : divide_up(few, 4));
}

void drop_corrections(Layer& layer) {
  Attention& attention = layer.attention;
  for (Linear* linear :
       {&attention.key, &attention.value, &attention.query, &attention.out, &layer.feed.up, &layer.feed.down})
    linear->matrix.corrections = {};
}

void run_group(const Stack& stack, const Sequence& sequence, std::span<const Token> key_tokens,
               const RowLists& rows, const Masks& masks, KeyStore& keys, const Team& team,
               const Memory* memory) {
  const auto finish = [&](TokenTile tile, Worker& worker) {
    finish_rows(stack.final_norm, sequence, tile, worker);
  };
  const bool from_memory = stack.sizes.from_memory();
  const bool by_heads = keys.gathered_results().first &&
                        rows.all.size() <= std::min(KeyStore::kMostTokensByHeads, team.leader().tile_rows);
  Step step = 0;
  for (Layer layer : stack.layers) {
    if (waits_for_weights(stack, rows.all.size(), team)) drop_corrections(layer);
    const bool last = ++step == stack.layers.size();
    const std::span<const Token> queries = last ? rows.wanted : rows.all;
    if (by_heads) {
      attend_by_heads(layer, sequence, {key_tokens}, {queries}, step, masks, keys, team);
    } else {
      team.for_each_tile(
          key_tokens, sequence, step,
          [&](TokenTile tile, Worker& worker) {
            store_layer_keys(layer, sequence, tile, masks, keys, worker);
          },
          from_memory);
    }
    if (memory) {
      team.for_each_tile(memory->keys.list().all(), memory->sequence, step,
                         [&](TokenTile tile, Worker& worker) {
                           store_memory_keys(layer, memory->sequence, tile, memory->keys, worker);
                         });
    }
    team.for_each_tile(
        queries, sequence, step,
        [&](TokenTile tile, Worker& worker) {
          run_layer(layer, sequence, tile, masks, keys, by_heads, memory ? &memory->keys : nullptr, worker);
          if (last) finish(tile, worker);
        },
        from_memory);
  }
  if (stack.layers.empty()) team.for_each_tile(rows.wanted, sequence, step, finish);
}

}  // namespace

size_t choose_tile_rows(const LayerSizes& sizes, size_t tokens) {
  return std::min<size_t>(tokens, sizes.feed.fit_in_cache(sizes.width) ? 96 : TokenTile::kMaxSize);
}

void run_stack(const Stack& stack, const Sequence& sequence, const RowLists& rows, const Masks& masks,
               KeyStore& keys, const Team& team, const Memory* memory) {
  for (size_t first = 0, end = 0; first < keys.list().samples(); first = end) {
    end = keys.start_group(first);
    const auto part = [&](std::span<const Token> tokens) { return of_samples(tokens, first, end); };
    run_group(stack, sequence, part(keys.list().all()), {part(rows.all), part(rows.wanted)}, masks, keys,
              team, memory);
  }
}

}  // namespace enc8::detail
