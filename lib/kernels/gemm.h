#pragma once

// Products of quantized rows with int8 weights.

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/sizes.h"
#include "kernels/rounding.h"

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
  bool needs_repacking = false;            // it is in the file's layout, and the kernel wants another
  bool seven_bits = false;                 // it takes rows that keep the contract in seven_bits.h
  Rows<const std::byte> corrections = {};  // each panel's, if a 7-bit kernel is to multiply them
};

PackedMatrix pack(const Packing& packing, const PlainMatrix& matrix, std::byte* panels);

// out = rows @ matrix. The rows of both are padded.
struct GemmJob {
  ByteRows rows;
  size_t count = 0;
  PackedMatrix matrix;
  Rows<float> out;
  std::byte* spare = nullptr;              // GemmKernel::spare_bytes(), 64-byte aligned
  std::span<const uint8_t> upcoming = {};  // to be prefetched in place of the weights, if those are in cache
  bool from_memory = false;                // the weights are in no cache
};

// The room that any kernel may take to rewrite a panel, and a row. NEON's 7-bit one adds 16 bytes to each
// 128, which also covers the multiple of 96 that AVX2's runs take.
constexpr size_t prepared_panel_bytes(size_t inputs) { return kFilePacking.panel_bytes(round_up(inputs, 8)); }
constexpr size_t prepared_row_bytes(size_t inputs) {
  return round_up(divide_up(inputs, 128) * (128 + 16), 64);
}
// AVX2's runs also keep each row's sums for one panel there.
inline constexpr size_t kRowSumsBytes = kFilePacking.nr * sizeof(int32_t);

struct GemmKernel {
  // What `repack` makes of one panel of the file's layout.
  constexpr size_t repacked_bytes(size_t inputs) const { return packing.bytes(kFilePacking.nr, inputs); }

  constexpr size_t spare_bytes(size_t rows, size_t inputs) const {
    if (prepares_operands)
      return prepared_panel_bytes(inputs) + round_up(rows, 2) * (prepared_row_bytes(inputs) + kRowSumsBytes);
    return packing == kFilePacking ? 0 : repacked_bytes(inputs);
  }

  // For one row or more. The int32 sums are exact, provided that columns 2i and 2i+1 of each row of weights
  // sum to at most 128 in magnitude; only x86 without VNNI needs even that.
  void (*multiply)(const GemmJob& job) = nullptr;
  Packing packing = kFilePacking;
  bool signed_rows = true;
  bool prepares_operands = false;
  // Rewrites one panel of the file's layout in `packing`. Null where the two are the same.
  void (*repack)(const std::byte* panel, size_t inputs, std::byte* out) = nullptr;
};

// The kernel's product, also of no rows, and of a matrix that needs repacking: each panel then passes through
// the spare memory.
void multiply(const GemmKernel& kernel, const GemmJob& job);

// `count` of a matrix's outputs, from `first` on, which is a multiple of kFilePacking.nr. A product with them
// writes no other outputs, except for the padding after the last.
PackedMatrix some_outputs(const GemmKernel& kernel, PackedMatrix matrix, size_t first, size_t count);

}  // namespace enc8::detail
