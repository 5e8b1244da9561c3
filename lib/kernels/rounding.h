#pragma once

// Rounding rows of floats to bytes takes two kernels: one measures the rows, and the other rounds them.
// Values may be moved within their row between the two.

#include <cstddef>
#include <cstdint>

#include "base/rows.h"

namespace enc8::detail {

// value = (byte - zero_point) * scale. A scale of 0 marks a row that was not finite.
struct RowScale {
  bool finite() const { return scale != 0; }

  int32_t zero_point = 0;  // paired rows, whose zero point is fixed, keep their term here; see seven_bits.h
  float scale = 0;
};

// Quantized rows, which are padded.
struct ByteRows {
  ByteRows from(size_t row) const { return {bytes.from(row), scales + row}; }

  Rows<uint8_t> bytes;
  RowScale* scales = nullptr;
};

// How a row's values are spread over bytes.
struct Rounding {
  enum class Range {
    kLowToHigh,   // from its lowest value to its highest, and always over 0
    kAroundZero,  // its largest magnitude, to either side
    kRectified,   // from 0 to its highest value; what is below becomes 0
  };

  Range range;
  int32_t origin;  // the byte where the range starts, or its middle. If it is -128, the bytes are signed.
  int32_t steps;   // from there to the range's end
};

// What is known about some rows, once they are measured.
struct RowMeasures {
  static constexpr size_t kMaxRows = 16;

  float scales[kMaxRows];   // as in RowScale
  float factors[kMaxRows];  // their reciprocals, or 0
  float zero_points[kMaxRows];
};

// Both take from 1 to RowMeasures::kMaxRows padded rows.
using MeasureRows = void(Rows<const float> x, size_t count, size_t length, const Rounding& rounding,
                         RowMeasures& measures);
using RoundRows = void(Rows<const float> x, size_t count, size_t length, const Rounding& rounding,
                       const RowMeasures& measures, const ByteRows& out);

}  // namespace enc8::detail
