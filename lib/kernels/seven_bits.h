#pragma once

// Dense products of 7-bit operands. They are exact, and on many CPUs faster than those of 8 bits, because the
// spare bit lets sums stay in narrow lanes for longer.
//
// The contract. Inputs are cut into blocks of 128. In each block, those at 0 and 1 modulo 4 are one group and
// those at 2 and 3 the other. Every group, of a row and of an output's weights, has a norm of at most 181, so
// by the Cauchy-Schwarz inequality its dot product fits int16, however often the partial sums wrap on the
// way. Weights are within 63. A row's bytes are 0 to 127, and the norm is that of `byte - zero point`. A
// kernel with wide sums needs no bound on the rows' norms.

#include <cstddef>
#include <cstdint>

#include "base/sizes.h"
#include "kernels/gemm.h"
#include "platform/cpu.h"

namespace enc8::detail::seven_bits {

inline constexpr size_t kBlock = 128;
inline constexpr int kLargestWeight = 63;
inline constexpr int kLargestNorm = 181;

// Rounding moves each of a group's 64 values by at most 1/2, and so its norm by at most 4. The last hundredth
// covers the errors of float arithmetic 20 times over.
inline constexpr float kNormBeforeRounding = kLargestNorm - 4.01f;

// Rows are within 63 of their zero point. After a ReLU they use all of 0 to 127.
constexpr int zero_point(bool rectified) { return rectified ? 0 : 64; }
constexpr Rounding rounding(bool rectified) {
  return {rectified ? Rounding::Range::kRectified : Rounding::Range::kAroundZero, zero_point(rectified),
          rectified ? 127 : 63};
}

// Each way of multiplying leaves a surplus in its sums that depends on the weights alone. *Corrections* are
// the negated surpluses. A matrix has these three kinds in turn, each for all its panels, so that a CPU reads
// its own kind as one short stream.
enum class Correction {
  kNarrow,          // for each block, int16 x 16 x 2: one for each output and group
  kNarrowWinograd,  // the same
  kWideWinograd,    // int32 x 16
};

// Where a matrix's corrections lie, in bytes.
struct CorrectionLayout {
  constexpr CorrectionLayout(size_t outputs, size_t inputs)
      : panels(divide_up(outputs, kFilePacking.nr)), blocks(divide_up(inputs, kBlock)) {}

  constexpr size_t stride(Correction kind) const {
    return 64 * (kind == Correction::kWideWinograd ? 1 : blocks);
  }
  constexpr size_t offset(Correction kind, size_t panel = 0) const {
    return static_cast<size_t>(kind) * panels * 64 * blocks + panel * stride(kind);
  }
  constexpr size_t bytes_per_panel() const { return 64 * (2 * blocks + 1); }
  constexpr size_t bytes() const { return saturating_multiply(panels, bytes_per_panel()); }

  size_t panels, blocks;
};

// One of a matrix's panels, in kFilePacking. Neither it nor the corrections need be aligned here.
struct Panel {
  size_t correction_offset(Correction kind) const {
    return CorrectionLayout(outputs, inputs).offset(kind, index);
  }

  const std::byte* bytes;
  size_t index;
  size_t outputs, inputs;  // the matrix's
  bool rectified;
};

enum class Fault { kNone, kOutOfBounds, kWrongCorrections };

// Both take the whole matrix's corrections, and touch only the panel's.
struct WeightKernels {
  void (*write_corrections)(const Panel& panel, std::byte* corrections);
  Fault (*check)(const Panel& panel, const std::byte* corrections);
};

// *Paired* rows are for the product with kWideWinograd. Each byte has 64 added, and in the second of every
// three quads its top bit is flipped too. The row's *term* is minus the sum, over those threes, of the first
// quad times the second.
inline constexpr uint8_t kPairedOffset = 64;

// Up to so many rows, the 8-bit kernel already multiplies weights as fast as memory brings them. AVX2's
// figures are measured on Zen 3, and AVX-512's on Zen 5; NEON's are estimates. The second is for two threads,
// and further ones are likely to wait for the same memory.
struct FewRows {
  uint8_t on_one_thread = 0, on_several = 0;
};

// All null for an ISA that gains nothing from 7 bits, and runs such weights as it runs any others.
struct Kernels {
  const GemmKernel* gemm = nullptr;
  Correction correction = {};  // the kind that it reads
  FewRows few_rows = {};
  // Where these are null, the product takes rows from the RowKernels of the same job.
  MeasureRows* measure_norms = nullptr;  // for narrow sums, which need the bound on norms
  RoundRows* round_paired = nullptr;
  CpuFeatures gains_with = 0;  // a CPU without these treats the kernels as null
};

}  // namespace enc8::detail::seven_bits
