#include "nn/feed_forward.h"

#include <algorithm>
#include <array>

namespace enc8::detail {
namespace {

// Activates, transforms and quantizes one row, while it is in the nearest cache.
void activate(const FeedForward& feed, float* hidden, const ByteRows& out, const KernelSet& kernels) {
  const size_t length = feed.up.matrix.outputs;
  if (feed.activation == Activation::kRelu) {
    *out.scales = kernels.rows->quantize_relu(hidden, length, kernels.sparse.top, out.bytes.first);
  } else {
    kernels.rows->gelu(feed.activation == Activation::kGelu ? kGeluErf : kGeluTanh, length, hidden);
    kernels.rows->hadamard(hidden, feed.down.hadamard, length, hidden);
    kernels.rows->quantize({hidden}, 1, length, kernels.gemm->signed_rows, out);
  }
}

// Fills scratch.down with activation(up(x)).
void up_and_activate(const FeedForward& feed, const SublayerInput& x, const FeedForwardScratch& scratch,
                     const LinearScratch& linear, Worker& worker) {
  const auto input = [&](size_t i) { return x.row(i); };
  quantize_tokens(feed.up, input, x.size(), linear, worker);
  for (size_t first = 0; first < x.size(); first += scratch.hidden_rows) {
    const size_t count = std::min(scratch.hidden_rows, x.size() - first);
    multiply_rows(feed.up, linear, first, count, scratch.hidden, worker, Stage::kUp);
    for (size_t i = 0; i < count; ++i) {
      const ByteRows activated = scratch.down.rows.from(first + i);
      activate(feed, scratch.hidden[i], activated, worker.kernels);
      worker.expect_finite(first + i, activated.scales->finite());
    }
    worker.stopwatch.lap(Stage::kActivate);
  }
}

// Does nothing, and returns false, for a row with too few zeros. The choice rests on that row alone.
bool multiply_if_sparse(const FeedForward& feed, const ByteRows& row, float* out, const Nonzeros& nonzeros,
                        const KernelSet& kernels) {
  const size_t length = feed.down.matrix.inputs, limit = length / kernels.sparse.sparsity;
  const size_t count = kernels.rows->find_nonzeros(row.bytes.first, length, limit, nonzeros);
  if (count > limit) return false;
  const SparseRow sparse = {nonzeros.indices, nonzeros.values,
                            round_up(std::max<size_t>(count, 1), SparseRow::kGroup), row.scales->scale};
  kernels.sparse.multiply(sparse, feed.sparse_down, out);
  return true;
}

// The rows that are not sparse are moved to the front, for one dense product.
void down_skipping_zeros(const FeedForward& feed, size_t count, Rows<float> out,
                         const FeedForwardScratch& scratch, Worker& worker) {
  const size_t inputs = feed.down.matrix.inputs, outputs = feed.down.matrix.outputs;
  const ByteRows& rows = scratch.down.rows;
  std::array<uint8_t, TokenTile::kMaxSize> dense_rows;
  size_t dense = 0;
  for (size_t i = 0; i < count; ++i) {
    if (multiply_if_sparse(feed, rows.from(i), out[i], scratch.nonzeros, worker.kernels)) continue;
    if (dense != i) std::copy_n(rows.bytes[i], inputs, rows.bytes[dense]);
    rows.scales[dense] = rows.scales[i];
    dense_rows[dense++] = static_cast<uint8_t>(i);
  }
  worker.stopwatch.lap(Stage::kDown, uint64_t{2} * (count - dense) * inputs * outputs);
  multiply_rows(feed.down, scratch.down, 0, dense, scratch.dense_results, worker, Stage::kDown);
  for (size_t n = 0; n < dense; ++n) std::copy_n(scratch.dense_results[n], outputs, out[dense_rows[n]]);
}

}  // namespace

// Where the weights stay in cache, it is better to go over them again for every few rows than to let a whole
// tile's hidden units, large as floats, push everything out.
FeedForwardScratch::FeedForwardScratch(const ScratchPlan& plan, size_t width, size_t ffn_size)
    : hidden_rows(fits_in_cache(width, ffn_size) ? std::min<size_t>(24, plan.rows) : plan.rows),
      down(plan, ffn_size) {
  MemoryPlan& memory = plan.memory;
  memory.overlay([&] { hidden = memory.padded_rows<float>(hidden_rows, ffn_size); },
                 [&] {
                   nonzeros = {memory.padded_row<uint32_t>(ffn_size), memory.padded_row<uint8_t>(ffn_size),
                               memory.padded_row<uint32_t>(ffn_size)};
                   dense_results = memory.padded_rows<float>(plan.rows, width);
                 });
}

void feed_forward(const FeedForward& feed, const SublayerInput& x, Rows<float> out,
                  const FeedForwardScratch& scratch, const LinearScratch& linear, Worker& worker) {
  up_and_activate(feed, x, scratch, linear, worker);
  if (feed.sparse_down.weights) {
    down_skipping_zeros(feed, x.size(), out, scratch, worker);
  } else {
    multiply_rows(feed.down, scratch.down, 0, x.size(), out, worker, Stage::kDown);
  }
}

}  // namespace enc8::detail
