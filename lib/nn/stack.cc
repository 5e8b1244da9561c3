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

void run_group(const Stack& stack, const Sequence& sequence, std::span<const Token> key_tokens,
               const RowLists& rows, const Masks& masks, KeyStore& keys, const Team& team,
               const Memory* memory) {
  const auto finish = [&](TokenTile tile, Worker& worker) {
    finish_rows(stack.final_norm, sequence, tile, worker);
  };
  const bool from_memory = stack.sizes.from_memory();
  Step step = 0;
  for (const Layer& layer : stack.layers) {
    const bool last = ++step == stack.layers.size();
    team.for_each_tile(
        key_tokens, sequence, step,
        [&](TokenTile tile, Worker& worker) { store_layer_keys(layer, sequence, tile, masks, keys, worker); },
        from_memory);
    if (memory) {
      team.for_each_tile(memory->keys.list().all(), memory->sequence, step,
                         [&](TokenTile tile, Worker& worker) {
                           store_memory_keys(layer, memory->sequence, tile, memory->keys, worker);
                         });
    }
    team.for_each_tile(
        last ? rows.wanted : rows.all, sequence, step,
        [&](TokenTile tile, Worker& worker) {
          run_layer(layer, sequence, tile, masks, keys, memory ? &memory->keys : nullptr, worker);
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
