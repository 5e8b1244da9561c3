#include <algorithm>
#include <array>

#include "encoder/stages.h"

namespace enc8::detail {
namespace {

// Each row goes through GELU, rotation and quantization while it is in the nearest cache.
void down_after_gelu(const Block& block, const Layer& layer) {
  Worker& worker = block.worker;
  const GeluTail& form = block.config.activation == Activation::kGelu ? kGeluErf : kGeluTanh;
  for (size_t i = 0; i < block.size(); ++i) {
    block.rows.gelu(form, block.config.hidden, worker.wide[i]);
    block.expect_finite(i, block.quantize(layer.down, worker.wide[i], i));
  }
  worker.stopwatch.lap(Stage::kActivate);
  block.multiply(layer.down, block.size(), worker.deltas, Stage::kDown);
}

// Does nothing, and returns false, for a row with too few zeros. The choice rests on that row alone.
bool multiply_if_sparse(const Block& block, const SparseMatrix& matrix, const uint8_t* bytes, float scale,
                        float* out) {
  if (!matrix.weights) return false;
  uint16_t* indices = block.worker.nonzero_indices;
  uint8_t* values = block.worker.nonzero_values;
  const size_t limit = block.config.hidden / block.kernels.sparse.sparsity;
  const size_t count = block.rows.find_nonzeros(bytes, block.config.hidden, limit, indices);
  if (count > limit) return false;

  for (size_t n = 0; n < count; ++n) values[n] = bytes[indices[n]];
  std::fill_n(indices + count, SparseRow::kGroup, uint16_t{0});
  std::fill_n(values + count, SparseRow::kGroup, uint8_t{0});
  block.kernels.sparse.multiply({indices, values, round_up(count, SparseRow::kGroup), scale}, matrix, out);
  return true;
}

void down_after_relu(const Block& block, const Layer& layer) {
  Worker& worker = block.worker;
  const Config& config = block.config;
  for (size_t i = 0; i < block.size(); ++i) {
    worker.scales[i] =
        block.rows.quantize_relu(worker.wide[i], config.hidden, block.kernels.sparse.top, worker.bytes[i]);
    block.expect_finite(i, worker.scales[i].finite());
  }
  worker.stopwatch.lap(Stage::kActivate);

  // The rows that are left close ranks for one dense product.
  std::array<uint8_t, Workspace::kMaxBlockRows> dense_rows;
  size_t dense = 0;
  for (size_t i = 0; i < block.size(); ++i) {
    if (multiply_if_sparse(block, layer.sparse_down, worker.bytes[i], worker.scales[i].scale,
                           worker.deltas[i]))
      continue;
    if (dense != i) std::copy_n(worker.bytes[i], config.hidden, worker.bytes[dense]);
    worker.scales[dense] = worker.scales[i];
    dense_rows[dense++] = static_cast<uint8_t>(i);
  }
  worker.stopwatch.lap(Stage::kDown, uint64_t{2} * (block.size() - dense) * config.hidden * config.width);
  block.multiply(layer.down, dense, worker.heads, Stage::kDown);
  for (size_t n = 0; n < dense; ++n) std::copy_n(worker.heads[n], config.width, worker.deltas[dense_rows[n]]);
}

}  // namespace

void feed_forward(const Block& block, const Layer& layer) {
  Worker& worker = block.worker;
  block.apply(
      layer.up, [&](size_t i) { return block.sublayer_input(i, layer.norm2); }, worker.wide, Stage::kUp);
  if (block.config.activation == Activation::kRelu) {
    down_after_relu(block, layer);
  } else {
    down_after_gelu(block, layer);
  }
  for (size_t i = 0; i < block.size(); ++i) block.add_residual(i, worker.deltas[i], layer.norm2);
  worker.stopwatch.lap(Stage::kNorm);
}

}  // namespace enc8::detail
