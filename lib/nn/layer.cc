#include "nn/layer.h"

#include <algorithm>

#include "nn/norm.h"

namespace enc8::detail {
namespace {

const Norm* norm_before(bool pre_norm, const Norm& norm) { return pre_norm && norm.weight ? &norm : nullptr; }

// x = x + sublayer(norm(x)), or x = norm(x + sublayer(x)). The sublayer writes to scratch.result.
template <class Sublayer>
void add_residual(bool pre_norm, const Norm& norm, const Sequence& sequence, TokenTile tile,
                  const LayerScratch& scratch, Worker& worker, const Sublayer& sublayer) {
  sublayer(SublayerInput(sequence, tile, norm_before(pre_norm, norm), scratch.result, worker));

  if (pre_norm) {
    for (size_t i = 0; i < tile.size(); ++i) {
      float* x = sequence.x[tile[i]];
      worker.kernels.rows->add(x, scratch.result[i], sequence.width, x);
    }
  } else {
    normalize_in_place(norm, sequence, tile, scratch.result, worker);
  }
  worker.stopwatch.lap(Stage::kNorm);
}

size_t longest_row(const LayerSizes& sizes) { return std::max(sizes.width, sizes.attention.width()); }

}  // namespace

LayerScratch::LayerScratch(const ScratchPlan& plan, const LayerSizes& sizes)
    : linear(plan, longest_row(sizes)),
      result(plan.memory.padded_rows<float>(plan.rows, longest_row(sizes))) {
  plan.memory.overlay([&] { attention = AttentionScratch(plan, sizes.attention); },
                      [&] { feed = FeedForwardScratch(plan, sizes.width, sizes.feed); });
}

void quantize_layer_input(const Layer& layer, const Sequence& sequence, TokenTile tile, const KeyStore& keys,
                          Worker& worker) {
  const auto scratch = worker.scratch<LayerScratch>(layer.sizes);
  const SublayerInput x(sequence, tile, norm_before(layer.pre_norm, layer.norm1), scratch.result, worker);
  quantize_input(layer.attention, x, keys, scratch.linear, worker);
}

void store_layer_keys(const Layer& layer, const Sequence& sequence, TokenTile tile, const Masks& masks,
                      KeyStore& keys, bool quantized, Worker& worker) {
  const auto scratch = worker.scratch<LayerScratch>(layer.sizes);
  const SublayerInput x(sequence, tile, norm_before(layer.pre_norm, layer.norm1), scratch.result, worker);
  if (!quantized) quantize_input(layer.attention, x, keys, scratch.linear, worker);
  store_keys(layer.attention, x, masks, keys, scratch.result, scratch.attention, scratch.linear, worker);
}

void store_memory_keys(const Layer& layer, const Sequence& memory, TokenTile tile, KeyStore& keys,
                       Worker& worker) {
  const auto scratch = worker.scratch<LayerScratch>(layer.sizes);
  const SublayerInput y(memory, tile, nullptr, scratch.result, worker);
  quantize_input(layer.cross->attention, y, keys, scratch.linear, worker);
  store_keys(layer.cross->attention, y, {}, keys, scratch.result, scratch.attention, scratch.linear, worker);
}

void attend_with_some_heads(const Layer& layer, const Sequence& sequence, TokenTile tile, const Masks& masks,
                            const KeyStore& keys, Worker& worker) {
  const auto scratch = worker.scratch<LayerScratch>(layer.sizes);
  const SublayerInput x(sequence, tile, norm_before(layer.pre_norm, layer.norm1), scratch.result, worker);
  attend(layer.attention, x, keys, masks, scratch.attention, scratch.linear, worker);
  // Working in the shared rows would take their lines from the other threads' caches more than once.
  const HeadSizes& sizes = layer.attention.sizes;
  const Rows<float> shared = keys.gathered_results().from(0, layer.attention.first_head * sizes.head_size);
  for (size_t i = 0; i < tile.size(); ++i) std::copy_n(scratch.attention.heads[i], sizes.width(), shared[i]);
}

void run_layer(const Layer& layer, const Sequence& sequence, TokenTile tile, const Masks& masks,
               const KeyStore& keys, bool gathered, const KeyStore* memory_keys, Worker& worker) {
  const auto scratch = worker.scratch<LayerScratch>(layer.sizes);
  const auto residual = [&](const Norm& norm, const auto& sublayer) {
    add_residual(layer.pre_norm, norm, sequence, tile, scratch, worker, sublayer);
  };
  const Rows<float> heads = scratch.attention.heads;
  const auto join_heads = [&](const Attention& attention, Rows<const float> results) {
    const auto result = [&](size_t i) { return results[i]; };
    apply(attention.out, result, tile.size(), scratch.result, scratch.linear, worker, Stage::kOut);
  };
  residual(layer.norm1, [&](const SublayerInput& x) {
    if (gathered) return join_heads(layer.attention, keys.gathered_results().from(tile.offset));
    attend(layer.attention, x, keys, masks, scratch.attention, scratch.linear, worker);
    join_heads(layer.attention, heads);
  });
  if (layer.cross) {
    residual(layer.cross->norm, [&](const SublayerInput& x) {
      attend(layer.cross->attention, x, *memory_keys, {}, scratch.attention, scratch.linear, worker);
      join_heads(layer.cross->attention, heads);
    });
  }
  residual(layer.norm2, [&](const SublayerInput& x) {
    feed_forward(layer.feed, x, scratch.result, scratch.feed, scratch.linear, worker);
  });
}

}  // namespace enc8::detail
