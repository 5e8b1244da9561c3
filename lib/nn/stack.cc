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

// With few rows, reading the weights sets the pace. A 7-bit kernel then gains nothing, and its corrections
// are more to read. A cache brings weights about four times as fast as memory does.
bool waits_for_weights(const Stack& stack, size_t rows, const Team& team) {
  const auto [on_one_thread, on_several] = team.leader().kernels.seven_bits.few_rows;
  const size_t few = team.size() == 1 ? on_one_thread : on_several;
  return rows <= (stack.sizes.from_memory() ? few : divide_up(few, 4));
}

// A group of samples on its way through the layers. It stays as it is from pass to pass, so that each thread
// finds it in its own cache.
struct Group {
  void run() const {
    for (Step step = 1; step <= last_step; ++step) {
      by_heads ? attend_by_heads(step) : store_keys(step);
      if (memory) store_memory(step);
      finish_layer(step);
    }
    if (stack.layers.empty()) {
      team.for_each_tile(rows.wanted, sequence, 0, [this](TokenTile tile, Worker& worker) {
        finish_rows(stack.final_norm, sequence, tile, worker);
      });
    }
  }

  bool last(Step step) const { return step == last_step; }
  std::span<const Token> queries(Step step) const { return last(step) ? rows.wanted : rows.all; }

  // Copying a layer for each tile would cost a short text 0.5% of its time. So only one that changes is put
  // in `copy`, which lasts to the end of the caller's statement.
  const Layer& layer(Step step, std::optional<Layer>&& copy = std::nullopt) const {
    if (!drops_corrections) return stack.layers[step - 1];
    Layer& result = copy.emplace(stack.layers[step - 1]);
    Attention& attention = result.attention;
    for (Linear* linear : {&attention.key, &attention.value, &attention.query, &attention.out,
                           &result.feed.up, &result.feed.down}) {
      linear->matrix.corrections = {};
    }
    return result;
  }

  void store_keys(Step step) const {
    const auto store = [this, step](TokenTile tile, Worker& worker) {
      store_layer_keys(layer(step), sequence, tile, masks, keys, /*quantized=*/false, worker);
    };
    team.for_each_tile(key_tokens, sequence, step, store, stack.sizes.from_memory());
  }

  void store_memory(Step step) const {
    team.for_each_tile(memory->keys.list().all(), memory->sequence, step,
                       [this, step](TokenTile tile, Worker& worker) {
                         store_memory_keys(layer(step), memory->sequence, tile, memory->keys, worker);
                       });
  }

  // Threads that share out the heads each need every token. As bytes those are a quarter as much to fetch
  // from another core, and the floats stay in the cache of the thread that will change them.
  bool shares_bytes(Step step) const {
    return by_heads && stack.layers[step - 1].attention.values_share_input;
  }

  // If every token is a key, the layer before has the same tiles, and leaves those bytes on its way.
  bool inherits_bytes(Step step) const {
    return step > 1 && shares_bytes(step) && key_tokens.size() == rows.all.size();
  }

  // In place of store_keys: each thread takes all tokens through some of the heads, up to their results.
  void attend_by_heads(Step step) const {
    if (shares_bytes(step) && !inherits_bytes(step)) {
      team.for_each_tile(key_tokens, sequence, step, [this, step](TokenTile tile, Worker& worker) {
        quantize_layer_input(layer(step), sequence, tile, keys, worker);
      });
    }
    const size_t heads = keys.heads(), parts = std::min(team.size(), heads);
    team.for_each_index(parts, [this, step, heads, parts](size_t part, Worker& worker) {
      const size_t first = heads * part / parts, end = heads * (part + 1) / parts;
      const TokenTile key_tile = {key_tokens}, query_tile = {queries(step)};
      Layer own = layer(step);
      own.attention = some_heads(own.attention, {first, end - first}, worker.kernels);
      store_layer_keys(own, sequence, key_tile, masks, keys, shares_bytes(step), worker);
      worker.record_overflows(key_tile, sequence, step);
      attend_with_some_heads(own, sequence, query_tile, masks, keys, worker);
      worker.record_overflows(query_tile, sequence, step);
    });
  }

  void finish_layer(Step step) const {
    const auto finish = [this, step](TokenTile tile, Worker& worker) {
      run_layer(layer(step), sequence, tile, masks, keys, by_heads, memory ? &memory->keys : nullptr, worker);
      if (last(step)) return finish_rows(stack.final_norm, sequence, tile, worker);
      const auto next = static_cast<Step>(step + 1);
      if (!inherits_bytes(next)) return;
      worker.record_overflows(tile, sequence, step);
      quantize_layer_input(layer(next), sequence, tile, keys, worker);
      worker.record_overflows(tile, sequence, next);
    };
    team.for_each_tile(queries(step), sequence, step, finish, stack.sizes.from_memory());
  }

  const Stack& stack;
  const Sequence& sequence;
  std::span<const Token> key_tokens;
  RowLists rows;
  const Masks& masks;
  KeyStore& keys;
  const Team& team;
  const Memory* memory;
  Step last_step = static_cast<Step>(stack.layers.size());
  bool drops_corrections = waits_for_weights(stack, rows.all.size(), team);
  bool by_heads = keys.gathered_results().first &&
                  rows.all.size() <= std::min(KeyStore::kMostTokensByHeads, team.leader().tile_rows);
};

}  // namespace

size_t choose_tile_rows(const LayerSizes& sizes, size_t tokens) {
  return std::min<size_t>(tokens, sizes.feed.fit_in_cache(sizes.width) ? 96 : TokenTile::kMaxSize);
}

void run_stack(const Stack& stack, const Sequence& sequence, const RowLists& rows, const Masks& masks,
               KeyStore& keys, const Team& team, const Memory* memory) {
  for (size_t first = 0, end = 0; first < keys.list().samples(); first = end) {
    end = keys.start_group(first);
    const auto part = [&](std::span<const Token> tokens) { return of_samples(tokens, first, end); };
    const Group group = {
        stack, sequence, part(keys.list().all()), {part(rows.all), part(rows.wanted)}, masks, keys,
        team,  memory};
    group.run();
  }
}

}  // namespace enc8::detail
