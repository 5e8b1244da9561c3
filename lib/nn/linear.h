#pragma once

// y = weights @ hadamard(gains * x) + bias, with x rounded to bytes row by row. No scale is shared between
// rows, so a row's result does not depend on its neighbours.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/kernel_set.h"
#include "nn/quantizer.h"
#include "nn/worker.h"

namespace enc8::detail {

struct Linear {
  // Whether it runs on the kernels of kernels/seven_bits.h, which take other rows.
  bool seven_bits() const { return matrix.corrections != nullptr; }

  Hadamard hadamard;
  PackedMatrix matrix;
};

// Whether so many weights can stay in a core's own cache while rows pass by.
constexpr bool fits_in_cache(size_t weights) { return weights <= size_t{640} << 10; }

// The quantized input of a product, of at most `inputs` columns.
struct ProductScratch {
  ProductScratch() = default;
  ProductScratch(const ScratchPlan& plan, size_t inputs)
      : rows{plan.memory.padded_rows<uint8_t>(plan.rows, inputs), plan.memory.array<RowScale>(plan.rows)} {}

  // A step of its own, because the floats that were quantized are done with by the time that it is used.
  void plan_spare(const ScratchPlan& plan, size_t inputs) {
    const GemmKernel* seven_bits = plan.kernels.seven_bits.gemm;
    spare =
        plan.memory.array<std::byte>(std::max(plan.kernels.gemm->spare_bytes(plan.rows, inputs),
                                              seven_bits ? seven_bits->spare_bytes(plan.rows, inputs) : 0));
  }

  ByteRows rows;
  std::byte* spare = nullptr;
};

struct LinearScratch : ProductScratch {
  LinearScratch(const ScratchPlan& plan, size_t inputs) : ProductScratch(plan, inputs) {
    plan.memory.overlay([&] { transformed = plan.memory.padded_rows<float>(kRowGroup, inputs); },
                        [&] { plan_spare(plan, inputs); });
  }

  // The same, with its quantized rows elsewhere.
  LinearScratch with_rows(const ByteRows& others) const {
    LinearScratch copy = *this;
    copy.rows = others;
    return copy;
  }

  Rows<float> transformed;
};

// Fills scratch.rows from input(0) to input(count - 1). Each of those rows is read before the next is asked
// for.
template <class Input>
void quantize_rows(const Linear& linear, const Input& input, size_t count, const LinearScratch& scratch,
                   const KernelSet& kernels) {
  const size_t length = linear.matrix.inputs;
  const Quantizer quantize = Quantizer::for_any_sign(kernels, linear.seven_bits());
  for (size_t first = 0; first < count; first += kRowGroup) {
    const size_t group = std::min(kRowGroup, count - first);
    for (size_t i = 0; i < group; ++i) {
      kernels.rows->hadamard(input(first + i), linear.hadamard, length, scratch.transformed[i]);
    }
    quantize(scratch.transformed, group, length, scratch.rows.from(first));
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
// `upcoming` is GemmJob's.
void multiply_rows(const Linear& linear, const ProductScratch& scratch, size_t first, size_t count,
                   Rows<float> out, Worker& worker, Stage stage, std::span<const uint8_t> upcoming = {});

// out[i] = linear(input(i)), for the tokens of a tile.
template <class Input>
void apply(const Linear& linear, const Input& input, size_t count, Rows<float> out,
           const LinearScratch& scratch, Worker& worker, Stage stage) {
  quantize_tokens(linear, input, count, scratch, worker);
  multiply_rows(linear, scratch, 0, count, out, worker, stage);
}

}  // namespace enc8::detail
