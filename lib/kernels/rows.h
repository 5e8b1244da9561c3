#pragma once

// Arithmetic on rows of floats. Every kernel treats a row by itself, which is why a row's bits never depend
// on its neighbours.

#include <cstddef>
#include <cstdint>

#include "base/rows.h"

namespace enc8::detail {

// value = (byte - zero_point) * scale. A scale of 0 marks a row that was not finite.
struct RowScale {
  bool finite() const { return scale != 0; }

  int32_t zero_point = 0;
  float scale = 0;
};

// Quantized rows, which are padded.
struct ByteRows {
  ByteRows from(size_t row) const { return {bytes.from(row), scales + row}; }

  Rows<uint8_t> bytes;
  RowScale* scales = nullptr;
};

inline constexpr size_t kRowGroup = 8;
inline constexpr size_t kListSlack = 8;

// Multiplies by `gains`, then applies the unnormalized Walsh-Hadamard transform to each `block` values.
struct Hadamard {
  const float* gains = nullptr;
  size_t block = 1;  // a power of two, at most 128, that divides the length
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
  // `out` may be either input.
  void (*add)(const float* a, const float* b, size_t length, float* out);
  void (*multiply)(const float* a, const float* b, size_t length, float* out);

  // The largest magnitude; NaN or inf if there is one.
  float (*magnitude)(const float* x, size_t length);

  // out = layer_norm(x + addend). `addend` may be null, and `out` may be `x`. False if anything overflowed.
  bool (*normalize)(const float* x, const float* addend, const Norm& norm, size_t length, float* out);

  void (*gelu)(Gelu form, size_t length, float* padded);

  // Within 1e-5 of x * sigmoid(x).
  void (*silu)(size_t length, float* padded);

  // The error is below 3e-5 of a point's distance from the origin, plus a float's rounding of the angle.
  void (*rotate)(const Rotation& rotation, size_t position, float* x);

  // `padded_out` may be `x`.
  void (*hadamard)(const float* x, const Hadamard& transform, size_t length, float* padded_out);

  // Up to kRowGroup rows, asymmetrically, to 0..255, or to -128..127 if `to_signed`. Each is zero from
  // `length` to the end of its last vector, as `hadamard` leaves it.
  void (*quantize)(Rows<const float> padded, size_t count, size_t length, bool to_signed,
                   const ByteRows& out);

  // max(x, 0) to 0..top, followed by zeros to the next multiple of 64.
  RowScale (*quantize_relu)(float* padded, size_t length, int top, uint8_t* padded_out);

  // Moves the values that ReLU keeps to the front of the row, lists where they were, and returns their count.
  // It may write kListSlack more indices. If there are over `limit`, it returns more too, and the row is
  // unchanged.
  size_t (*gather_positives)(float* padded, size_t length, size_t limit, uint16_t* indices);

  void (*dequantize)(const int8_t* bytes, float scale, size_t length, float* out);

  // out[r] = matrix @ x[r] + bias, in float.
  void (*project)(Rows<const float> x, size_t rows, const FloatMatrix& matrix, Rows<float> out);
};

}  // namespace enc8::detail
