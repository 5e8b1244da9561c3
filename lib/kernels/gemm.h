#pragma once

// Products of quantized rows with int8 weights.

#include <cstddef>
#include <cstdint>

#include "base/sizes.h"
#include "kernels/rows.h"

namespace enc8::detail {

// XNNPACK's packed layouts. A matrix is cut into panels of `nr` outputs:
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

  constexpr bool operator==(const Packing&) const = default;

  size_t nr = 1;
  size_t kr = 1;
  size_t sr = 1;
};

// The layout in a model file. Our own kernels read it, and so do XNNPACK's for ARM's dot product.
inline constexpr Packing kFilePacking = {16, 4};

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
  bool needs_repacking = false;  // it is in the file's layout, and the kernel wants another
};

PackedMatrix pack(const Packing& packing, const PlainMatrix& matrix, std::byte* panels);

struct GemmKernel {
  // What `repack` makes of one panel of the file's layout.
  constexpr size_t repacked_bytes(size_t inputs) const { return packing.bytes(kFilePacking.nr, inputs); }

  // `out` is padded. The int32 sums are exact, provided that columns 2i and 2i+1 of each row of weights sum
  // to at most 128 in magnitude; XNNPACK's kernels do not need even that.
  void (*multiply)(const ByteRows& rows, size_t count, const PackedMatrix& matrix, Rows<float> out) = nullptr;
  Packing packing = kFilePacking;
  bool signed_rows = true;
  // Rewrites one panel of the file's layout in `packing`. Null where the two are the same.
  void (*repack)(const std::byte* panel, size_t inputs, std::byte* out) = nullptr;
};

// The kernel's product, also for a matrix that needs repacking: each panel then passes through `spare`, which
// has repacked_bytes() and is 64-byte aligned.
void multiply(const GemmKernel& kernel, const ByteRows& rows, size_t count, const PackedMatrix& matrix,
              Rows<float> out, std::byte* spare);

}  // namespace enc8::detail
