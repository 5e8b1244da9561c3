#include <algorithm>
#include <array>

#include "encoder/stages.h"

namespace enc8::detail {
namespace {

// Activation, rotation and quantization of one row, while it is in the nearest cache.
void activate(const Block& block, const Layer& layer, float* hidden, size_t i) {
  const Config& config = block.config;
  const ByteRows to = block.worker.wide_bytes.from(i);
  if (config.activation == Activation::kRelu) {
    *to.scales = block.rows.quantize_relu(hidden, config.hidden, block.kernels.sparse.top, to.bytes.first);
  } else {
    block.rows.gelu(config.activation == Activation::kGelu ? kGeluErf : kGeluTanh, config.hidden, hidden);
    block.rows.mix(hidden, layer.down.mixing, config.hidden, hidden);
    block.rows.quantize({hidden}, 1, config.hidden, block.kernels.gemm.signed_rows, to);
  }
  block.expect_finite(i, to.scales->finite());
}

void up_and_activate(const Block& block, const Layer& layer) {
  Worker& worker = block.worker;
  block.quantize_tokens(layer.up, [&](size_t i) { return block.sublayer_input(i, layer.norm2); });
  const size_t step = block.batch.space.wide_rows;
  for (size_t first = 0; first < block.size(); first += step) {
    const size_t count = std::min(step, block.size() - first);
    block.multiply(layer.up, worker.narrow_bytes.from(first), count, worker.wide, Stage::kUp);
    for (size_t i = 0; i < count; ++i) activate(block, layer, worker.wide[i], first + i);
    worker.stopwatch.lap(Stage::kActivate);
  }
}

// Does nothing, and returns false, for a row with too few zeros. The choice rests on that row alone.
bool multiply_if_sparse(const Block& block, const SparseMatrix& matrix, size_t i) {
  const Worker& worker = block.worker;
  const size_t limit = block.config.hidden / block.kernels.sparse.sparsity;
  const size_t count =
      block.rows.find_nonzeros(worker.wide_bytes.bytes[i], block.config.hidden, limit, worker.nonzeros);
  if (count > limit) return false;
  const SparseRow row = {worker.nonzeros.indices, worker.nonzeros.values,
                         round_up(std::max<size_t>(count, 1), SparseRow::kGroup),
                         worker.wide_bytes.scales[i].scale};
  block.kernels.sparse.multiply(row, matrix, worker.deltas[i]);
  return true;
}

// The rows that are not sparse close ranks for one dense product.
void down_skipping_zeros(const Block& block, const Layer& layer) {
  Worker& worker = block.worker;
  const Config& config = block.config;
  const ByteRows& hidden = worker.wide_bytes;
  std::array<uint8_t, Workspace::kMaxBlockRows> dense_rows;
  size_t dense = 0;
  for (size_t i = 0; i < block.size(); ++i) {
    if (multiply_if_sparse(block, layer.sparse_down, i)) continue;
    if (dense != i) std::copy_n(hidden.bytes[i], config.hidden, hidden.bytes[dense]);
    hidden.scales[dense] = hidden.scales[i];
    dense_rows[dense++] = static_cast<uint8_t>(i);
  }
  worker.stopwatch.lap(Stage::kDown, uint64_t{2} * (block.size() - dense) * config.hidden * config.width);
  block.multiply(layer.down, hidden, dense, worker.heads, Stage::kDown);
  for (size_t n = 0; n < dense; ++n) std::copy_n(worker.heads[n], config.width, worker.deltas[dense_rows[n]]);
}

}  // namespace

void feed_forward(const Block& block, const Layer& layer) {
  Worker& worker = block.worker;
  up_and_activate(block, layer);
  if (layer.sparse_down.weights) {
    down_skipping_zeros(block, layer);
  } else {
    block.multiply(layer.down, worker.wide_bytes, block.size(), worker.deltas, Stage::kDown);
  }
  for (size_t i = 0; i < block.size(); ++i) block.add_residual(i, worker.deltas[i], layer.norm2);
  worker.stopwatch.lap(Stage::kNorm);
}

}  // namespace enc8::detail
