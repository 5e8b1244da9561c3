#pragma once

// y = weights @ hadamard(gains * x) + bias, with x rounded to bytes row by row. No scale is shared between
// rows, so a row's result does not depend on its neighbours.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/kernel_set.h"
#include "nn/worker.h"

namespace enc8::detail {

struct Linear {
  Hadamard hadamard;
  PackedMatrix matrix;
};

// The quantized input of a product, of at most `inputs` columns.
struct ProductScratch {
  ProductScratch() = default;
  ProductScratch(const ScratchPlan& plan, size_t inputs)
      : rows{plan.memory.padded_rows<uint8_t>(plan.rows, inputs), plan.memory.array<RowScale>(plan.rows)},
        panel(plan.memory.array<std::byte>(
            plan.kernels.gemm->packing == kFilePacking ? 0 : plan.kernels.gemm->repacked_bytes(inputs))) {}

  ByteRows rows;
  std::byte* panel = nullptr;  // for weights that need repacking
};

struct LinearScratch : ProductScratch {
  LinearScratch(const ScratchPlan& plan, size_t inputs)
      : ProductScratch(plan, inputs), transformed(plan.memory.padded_rows<float>(kRowGroup, inputs)) {}

  Rows<float> transformed;
};

// Fills scratch.rows from input(0) to input(count - 1). Each of those rows is read before the next is asked
// for.
template <class Input>
void quantize_rows(const Linear& linear, const Input& input, size_t count, const LinearScratch& scratch,
                   const KernelSet& kernels) {
  const size_t length = linear.matrix.inputs;
  for (size_t first = 0; first < count; first += kRowGroup) {
    const size_t group = std::min(kRowGroup, count - first);
    for (size_t i = 0; i < group; ++i) {
      kernels.rows->hadamard(input(first + i), linear.hadamard, length, scratch.transformed[i]);
    }
    kernels.rows->quantize(scratch.transformed, group, length, kernels.gemm->signed_rows,
                           scratch.rows.from(first));
  }
}

// The same for the tokens of a tile, whose overflows it marks.
template <class Input>
void quantize_tokens(const Linear& linear, const Input& input, size_t count, const LinearScratch& scratch,
                     Worker& worker) {
  quantize_rows(linear, input, count, scratch, worker.kernels);
  for (size_t i = 0; i < count; ++i) worker.expect_finite(i, scratch.rows.scales[i].finite());
  worker.stopwatch.lap(Stage::kQuantize);
}

// Multiplies `count` of scratch.rows, from `first` on, into the first rows of `out`, which are padded.
inline void multiply_rows(const Linear& linear, const ProductScratch& scratch, size_t first, size_t count,
                          Rows<float> out, Worker& worker, Stage stage) {
  multiply(*worker.kernels.gemm, scratch.rows.from(first), count, linear.matrix, out, scratch.panel);
  worker.stopwatch.lap(stage, uint64_t{2} * count * linear.matrix.inputs * linear.matrix.outputs);
}

// out[i] = linear(input(i)), for the tokens of a tile.
template <class Input>
void apply(const Linear& linear, const Input& input, size_t count, Rows<float> out,
           const LinearScratch& scratch, Worker& worker, Stage stage) {
  quantize_tokens(linear, input, count, scratch, worker);
  multiply_rows(linear, scratch, 0, count, out, worker, stage);
}

}  // namespace enc8::detail
