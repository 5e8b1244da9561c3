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
  bool seven_bits() const { return matrix.seven_bits; }

  // Without its corrections, a 7-bit matrix runs on the 8-bit kernel, and gives the same sums.
  bool corrected() const { return matrix.corrections.first != nullptr; }
  const GemmKernel& kernel(const KernelSet& kernels) const {
    return corrected() ? *kernels.seven_bits.gemm : *kernels.gemm;
  }

  // Only the 7-bit kernel takes paired rows.
  Quantizer quantizer(const KernelSet& kernels, bool rectified = false) const {
    Quantizer result = rectified ? Quantizer::for_skipping_zeros(kernels, seven_bits())
                                 : Quantizer::for_any_sign(kernels, seven_bits());
    if (!corrected()) result.round = kernels.rows->round;
    return result;
  }

  Hadamard hadamard;
  PackedMatrix matrix;
};

// Whether so many weights can stay in a core's own cache while rows pass by.
constexpr bool fits_in_cache(size_t weights) { return weights <= size_t{640} << 10; }

// Whether a matrix is so wide that its model fits in no cache, and each run reads it from memory.
constexpr bool comes_from_memory(size_t inputs, size_t outputs) { return inputs > 512 && outputs > 512; }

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

// Refers to a function that gives a product's input by the row's index. Rows are asked for in order, and each
// is read before the next.
class RowSource {
 public:
  template <class Function>
  RowSource(const Function& function)
      : function_(&function), call_([](const void* erased, size_t i) -> const float* {
          return (*static_cast<const Function*>(erased))(i);
        }) {}

  const float* operator()(size_t i) const { return call_(function_, i); }

 private:
  const void* function_;
  const float* (*call_)(const void* function, size_t i);
};

// Fills scratch.rows from input(0) to input(count - 1).
void quantize_rows(const Linear& linear, RowSource input, size_t count, const LinearScratch& scratch,
                   const KernelSet& kernels);

// The same for the tokens of a tile, whose overflows it marks.
void quantize_tokens(const Linear& linear, RowSource input, size_t count, const LinearScratch& scratch,
                     Worker& worker);

// Multiplies `count` of scratch.rows, from `first` on, into the first rows of `out`, which are padded.
// `upcoming` is GemmJob's.
void multiply_rows(const Linear& linear, const ProductScratch& scratch, size_t first, size_t count,
                   Rows<float> out, Worker& worker, Stage stage, std::span<const uint8_t> upcoming = {});

// out[i] = linear(input(i)), for the tokens of a tile.
void apply(const Linear& linear, RowSource input, size_t count, Rows<float> out, const LinearScratch& scratch,
           Worker& worker, Stage stage);

}  // namespace enc8::detail
