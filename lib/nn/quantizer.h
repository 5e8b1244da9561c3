#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/kernel_set.h"

namespace enc8::detail {

// Rounds rows to the bytes that one kind of product takes. `seven_bits` is true for the products of
// kernels/seven_bits.h.
class Quantizer {
 public:
  static Quantizer for_any_sign(const KernelSet& kernels, bool seven_bits) {
    return {kernels, seven_bits, {Rounding::Range::kLowToHigh, lowest_byte(kernels), 255}};
  }

  // These two apply a ReLU. The sparse product needs zero to be the byte 0.
  static Quantizer for_pixels(const KernelSet& kernels, bool seven_bits) {
    return {kernels, seven_bits, {Rounding::Range::kRectified, lowest_byte(kernels), 255}};
  }
  static Quantizer for_skipping_zeros(const KernelSet& kernels, bool seven_bits) {
    return {kernels, seven_bits, {Rounding::Range::kRectified, 0, kernels.sparse.top}};
  }

  // Rows are read twice, and so many values stay in the nearest cache between.
  static constexpr size_t kValuesAtOnce = 4096;
  static size_t rows_at_once(size_t length) {
    return std::clamp<size_t>(kValuesAtOnce / length, 1, RowMeasures::kMaxRows);
  }

  // Up to RowMeasures::kMaxRows padded rows.
  void operator()(Rows<const float> x, size_t count, size_t length, const ByteRows& out) const {
    RowMeasures measures;
    measure(x, count, length, rounding, measures);
    round(x, count, length, rounding, measures, out);
  }

  Rounding rounding;
  MeasureRows* measure;
  RoundRows* round;

 private:
  Quantizer(const KernelSet& kernels, bool seven_bits, Rounding to_eight_bits)
      : rounding(to_eight_bits), measure(kernels.rows->measure), round(kernels.rows->round) {
    if (!seven_bits) return;
    rounding = seven_bits::rounding(rounding.range == Rounding::Range::kRectified);
    if (kernels.seven_bits.measure_norms) measure = kernels.seven_bits.measure_norms;
    if (kernels.seven_bits.round_paired) round = kernels.seven_bits.round_paired;
  }

  static int32_t lowest_byte(const KernelSet& kernels) { return kernels.gemm->signed_rows ? -128 : 0; }
};

}  // namespace enc8::detail
