#pragma once

// Products of quantized rows with int8 weights.

#include <cstddef>
#include <cstdint>

#include "base/sizes.h"
#include "kernels/rows.h"

namespace enc8::detail {

// XNNPACK's packed layout, which our own kernels read too. A matrix is cut into panels of `nr` outputs:
//   int32 x nr   minus the sum of each output's weights, to be multiplied by the row's zero point
//   int8         for each step of `kr` inputs, the `nr` outputs' weights; shuffled among `sr` steps
//   float x nr   scales
//   float x nr   biases
struct Packing {
  constexpr size_t padded_inputs(size_t inputs) const { return round_up(inputs, kr * sr); }
  constexpr size_t panel_bytes(size_t inputs) const { return nr * (padded_inputs(inputs) + 12); }
  constexpr size_t bytes(size_t outputs, size_t inputs) const {
    return saturating_multiply(divide_up(outputs, nr), panel_bytes(inputs));
  }

  size_t nr = 1;
  size_t kr = 1;
  size_t sr = 1;
};

struct PlainMatrix {
  const int8_t* weights = nullptr;  // outputs x inputs, within -127..127
  const float* scales = nullptr;    // null for ones
  const float* bias = nullptr;      // null for zeros
  size_t outputs = 0;
  size_t inputs = 0;
};

struct PackedMatrix {
  const std::byte* panels = nullptr;  // 64-byte aligned
  size_t outputs = 0;
  size_t inputs = 0;
};

PackedMatrix pack(const Packing& packing, const PlainMatrix& matrix, std::byte* panels);

// The same for weights that are stored inputs x outputs, with rows `stride` apart.
PackedMatrix pack_transposed(const Packing& packing, const PlainMatrix& matrix, size_t stride,
                             std::byte* panels);

struct GemmKernel {
  // `out` is roomy. The int32 sums are exact, provided that columns 2i and 2i+1 of each row of weights sum to
  // at most 128 in magnitude; XNNPACK's kernels do not need even that.
  void (*multiply)(const ByteRows& rows, size_t count, const PackedMatrix& matrix, Rows<float> out) = nullptr;
  Packing packing;
  bool signed_rows = true;
};

}  // namespace enc8::detail
