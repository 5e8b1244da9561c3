#pragma once

// Arithmetic on rows of floats. Every kernel treats a row by itself, which is why a row's bits never depend
// on its neighbours.

#include <array>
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

// Multiplies by `gains`, then applies the unnormalized Walsh-Hadamard transform to each `block` values.
struct Hadamard {
  const float* gains = nullptr;
  size_t block = 1;  // a power of two, at most 128, that divides the length
};

struct Norm {
  const float* weight = nullptr;
  const float* bias = nullptr;
  float epsilon = 0;
};

struct FloatMatrix {
  const float* weights = nullptr;  // outputs x inputs
  const float* bias = nullptr;
  size_t outputs = 0;
  size_t inputs = 0;
};

// Padded rows, as long as the one that is searched.
struct Nonzeros {
  uint32_t* indices = nullptr;
  uint8_t* values = nullptr;
  uint32_t* spare = nullptr;
};

// gelu(x) = max(x, 0) - |x| * 2^p(|x|), where p fits the logarithm of the tail's probability on 0..6. Both
// forms are within 2e-5 of their definition, and within 0.7% of it far down the tail, where they differ most.
using GeluTail = std::array<float, 7>;
inline constexpr GeluTail kGeluErf = {-1.00002906f,   -1.1509302f,      -0.45941091f,   -0.0527692071f,
                                      0.00778216201f, -0.000708138607f, 2.88674385e-05f};
inline constexpr GeluTail kGeluTanh = {-1.00091082f,  -1.14486502f,    -0.471015865f,  -0.0454166167f,
                                       0.0105821945f, -0.00336288611f, 0.000236457143f};

struct RowKernels {
  // `out` may be either input.
  void (*add)(const float* a, const float* b, size_t length, float* out);
  void (*multiply)(const float* a, const float* b, size_t length, float* out);

  // The largest magnitude; NaN or inf if there is one.
  float (*magnitude)(const float* x, size_t length);

  // out = layer_norm(x + addend). `addend` may be null, and `out` may be `x`. False if anything overflowed.
  bool (*normalize)(const float* x, const float* addend, const Norm& norm, size_t length, float* out);

  void (*gelu)(const GeluTail& tail, size_t length, float* padded);

  // `padded_out` may be `x`.
  void (*hadamard)(const float* x, const Hadamard& transform, size_t length, float* padded_out);

  // Up to kRowGroup rows, asymmetrically, to 0..255, or to -128..127 if `to_signed`. Each is zero from
  // `length` to the end of its last vector, as `hadamard` leaves it.
  void (*quantize)(Rows<const float> padded, size_t count, size_t length, bool to_signed,
                   const ByteRows& out);

  // max(x, 0) to 0..top.
  RowScale (*quantize_relu)(float* padded, size_t length, int top, uint8_t* padded_out);

  // Lists and counts the bytes that quantize_relu left above zero, in no particular order, and fills the
  // lists up with zeros to the next multiple of 4. If there are more than `limit`, it may give up, and
  // returns more too.
  size_t (*find_nonzeros)(const uint8_t* padded, size_t length, size_t limit, const Nonzeros& out);

  // Symmetric, each of `heads` runs of `size` values by itself, zero-filled to a multiple of 16 bytes.
  // The values are finite. No scale is below 2^-40.
  void (*quantize_heads)(const float* padded, size_t heads, size_t size, Rows<int8_t> out,
                         Rows<float> scales);

  void (*dequantize)(const int8_t* bytes, float scale, size_t length, float* out);

  // out[r] = matrix @ x[r] + bias, in float.
  void (*project)(Rows<const float> x, size_t rows, const FloatMatrix& matrix, Rows<float> out);
};

}  // namespace enc8::detail
