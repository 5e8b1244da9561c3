#pragma once

// Arithmetic on rows of floats. Every kernel treats a row by itself, which is why a row's bits never depend
// on its neighbours.

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "base/rows.h"
#include "kernels/rounding.h"

namespace enc8::detail {

// Kernels that sum along a row, or look for its extremes, do better with several: one row's latencies then
// hide behind another's work. So many fit in the nearest cache at the usual widths.
inline constexpr size_t kRowGroup = 8;
inline constexpr size_t kListSlack = 16;
inline constexpr size_t kLongestListedRow = 32768;

// Multiplies by `gains`, then applies the unnormalized Walsh-Hadamard transform to each `block` values.
struct Hadamard {
  // A partial transform has no steps at these distances, which are the slowest on wide vectors. It mixes a
  // quarter of a block of 128, with two thirds of the operations.
  static constexpr size_t kLeftOut = 4 | 8;

  const float* gains = nullptr;
  size_t block = 1;  // a power of two, at most 128, that divides the length
  bool partial = false;
};

struct Norm {
  const float* weight = nullptr;
  const float* bias = nullptr;
  float epsilon = 0;
  bool rms = false;  // the mean is taken to be zero
};

// Rotary positions: in each head, the channels i and i + head_size / 2 are a point that turns around the
// origin.
struct Rotation {
  const float* frequencies = nullptr;  // for each i, in whole turns for each position
  size_t heads = 0;
  size_t head_size = 0;
};

struct FloatMatrix {
  const float* weights = nullptr;  // outputs x inputs
  const float* bias = nullptr;
  size_t outputs = 0;
  size_t inputs = 0;
};

// Either form is within 2e-5 of its definition, and within 0.7% of it far down the tail, where they differ
// most.
enum class Gelu { kErf, kTanh };

struct RowKernels {
  // normalize_rows for one row. False if it overflowed.
  bool normalize(const float* x, const float* addend, const Norm& norm, size_t length, float* out) const {
    return normalize_rows({x}, {addend}, 1, norm, length, {out}) == 0;
  }

  bool all_finite(const float* x, size_t length) const { return std::isfinite(magnitude(x, length)); }

  // `out` may be either input.
  void (*add)(const float* a, const float* b, size_t length, float* out);
  void (*multiply)(const float* a, const float* b, size_t length, float* out);

  // The largest magnitude; NaN or inf if there is one.
  float (*magnitude)(const float* x, size_t length);

  // out = layer_norm(x + addends), for up to kRowGroup rows. `addends` may be null, and `out` may be `x`. The
  // result has a bit set for each row that overflowed.
  uint32_t (*normalize_rows)(Rows<const float> x, Rows<const float> addends, size_t count, const Norm& norm,
                             size_t length, Rows<float> out);

  void (*gelu)(Gelu form, size_t length, float* padded);

  // Within 1e-5 of x * sigmoid(x).
  void (*silu)(size_t length, float* padded);

  // The error is below 3e-5 of a point's distance from the origin, plus a float's rounding of the angle.
  void (*rotate)(const Rotation& rotation, size_t position, float* x);

  // `padded_out` may be `x`.
  void (*hadamard)(const float* x, const Hadamard& transform, size_t length, float* padded_out);

  MeasureRows* measure;
  RoundRows* round;

  // Moves the values that ReLU keeps to the front of the row, lists where they were, and returns their count.
  // It may write kListSlack more indices. If there are over `limit`, it returns more too, and the row is
  // unchanged. The length is at most kLongestListedRow.
  size_t (*gather_positives)(float* padded, size_t length, size_t limit, uint16_t* indices);

  void (*dequantize)(const int8_t* bytes, float scale, size_t length, float* out);

  // out[r] = matrix @ x[r] + bias, in float.
  void (*project)(Rows<const float> x, size_t rows, const FloatMatrix& matrix, Rows<float> out);
};

}  // namespace enc8::detail
