#pragma once

// simd/shuffles.h for vectors of one lane.

#include <algorithm>
#include <limits>
#include <utility>

#include "kernels/simd/vectors.h"

namespace enc8::detail::ENC8_TARGET {

// Transposes 16 bytes as a 4 x 4 matrix.
inline void transpose_cell(int8_t* cell) {
  for (size_t row = 1; row < 4; ++row) {
    for (size_t column = 0; column < row; ++column) std::swap(cell[4 * row + column], cell[4 * column + row]);
  }
}

// Narrows four values to bytes of the tag's type, in order, with saturation.
template <class ByteTag>
HWY_INLINE Ints narrow_to_bytes(ByteTag, Ints a, Ints b, Ints c, Ints d) {
  using Limits = std::numeric_limits<hn::TFromD<ByteTag>>;
  const auto byte = [](Ints v) {
    return static_cast<uint32_t>(std::clamp<int32_t>(v.raw, Limits::min(), Limits::max()) & 0xff);
  };
  return hn::BitCast(kI32, hn::Set(kU32, byte(a) | byte(b) << 8 | byte(c) << 16 | byte(d) << 24));
}

// Rounds four values, which are within a byte's range, to a quad.
template <class ByteTag>
HWY_INLINE Ints round_to_quads(ByteTag, const Floats* v) {
  const auto byte = [=](size_t n) { return hn::BitCast(kU32, v[n] + splat(0x1.8p23f)).raw & 0xff; };
  return hn::BitCast(kI32, hn::Set(kU32, byte(0) | byte(1) << 8 | byte(2) << 16 | byte(3) << 24));
}

}  // namespace enc8::detail::ENC8_TARGET
