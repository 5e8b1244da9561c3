#pragma once

// Moves bytes within vectors, and between them. plain/shuffles.h has what is left of that with one lane.

#include "kernels/simd/vectors.h"

#if ENC8_ONE_LANE
#include "kernels/plain/shuffles.h"
#else

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// Transposes each 16 bytes as a 4 x 4 matrix.
HWY_INLINE Ints transpose_cells(Ints cells) {
  Bytes bytes = hn::BitCast(kU8, cells);
#if HWY_TARGET == HWY_SSE2  // which has no table look-up
  bytes = hn::InterleaveLower(kU8, bytes, hn::ShiftRightBytes<8>(kU8, bytes));
  return hn::BitCast(kI32, hn::InterleaveLower(kU8, bytes, hn::ShiftRightBytes<8>(kU8, bytes)));
#else
  const Bytes order = hn::Dup128VecFromValues(kU8, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  return hn::BitCast(kI32, hn::TableLookupBytes(bytes, order));
#endif
}

// Gathers one byte of each of four rows into a quad. quads[j] gets bytes 4j..4j+3 of each 16.
HWY_INLINE void interleave_bytes(const Ints (&rows)[4], Ints (&quads)[4]) {
  const auto row = [&](size_t n) HWY_ATTR { return hn::BitCast(kI8, rows[n]); };
  const Shorts first_low = hn::ZipLower(kI16, row(0), row(1)),
               first_high = hn::ZipUpper(kI16, row(0), row(1));
  const Shorts last_low = hn::ZipLower(kI16, row(2), row(3)), last_high = hn::ZipUpper(kI16, row(2), row(3));
  quads[0] = hn::ZipLower(kI32, first_low, last_low);
  quads[1] = hn::ZipUpper(kI32, first_low, last_low);
  quads[2] = hn::ZipLower(kI32, first_high, last_high);
  quads[3] = hn::ZipUpper(kI32, first_high, last_high);
}

// Narrows four vectors to bytes of the tag's type, in order, with saturation.
template <class ByteTag>
HWY_INLINE auto narrow_to_bytes(ByteTag tag, Ints a, Ints b, Ints c, Ints d) {
  const auto bytes =
      hn::ReorderDemote2To(tag, hn::ReorderDemote2To(kI16, a, b), hn::ReorderDemote2To(kI16, c, d));
  if constexpr (kLanes == 4) {
    return bytes;
  } else {  // each 16 bytes hold a quad of each vector
    static constexpr auto kOrder = [] {
      std::array<int32_t, kLanes> order = {};
      for (size_t i = 0; i < kLanes; ++i)
        order[i] = static_cast<int32_t>(i % (kLanes / 4) * 4 + i / (kLanes / 4));
      return order;
    }();
    return hn::BitCast(
        tag, hn::TableLookupLanes(hn::BitCast(kI32, bytes), hn::SetTableIndices(kI32, kOrder.data())));
  }
}

// Rounds four vectors to bytes of the tag's type, whose range they are within. Each 16 bytes of the result
// have the same four lanes of one vector after another.
template <class ByteTag>
HWY_INLINE Ints round_to_cells([[maybe_unused]] ByteTag tag, const Floats* v) {
#if ENC8_NEON
  const auto low = [&](size_t n) HWY_ATTR { return hn::BitCast(kU16, v[n] + splat(0x1.8p23f)); };
  return hn::BitCast(kI32, hn::ConcatEven(kU8, hn::BitCast(kU8, hn::ConcatEven(kU16, low(3), low(2))),
                                          hn::BitCast(kU8, hn::ConcatEven(kU16, low(1), low(0)))));
#else
  const Shorts first = hn::ReorderDemote2To(kI16, round_to_int(v[0]), round_to_int(v[1]));
  const Shorts second = hn::ReorderDemote2To(kI16, round_to_int(v[2]), round_to_int(v[3]));
  return hn::BitCast(kI32, hn::ReorderDemote2To(tag, first, second));
#endif
}

// The same, but it gathers each lane's four bytes into a quad.
template <class ByteTag>
HWY_INLINE Ints round_to_quads([[maybe_unused]] ByteTag tag, const Floats* v) {
#if ENC8_NEON
  const auto low = [&](size_t n) HWY_ATTR { return hn::BitCast(kU16, v[n] + splat(0x1.8p23f)); };
  return hn::BitCast(kI32, hn::InterleaveEven(kU8, hn::BitCast(kU8, hn::InterleaveEven(kU16, low(0), low(2))),
                                              hn::BitCast(kU8, hn::InterleaveEven(kU16, low(1), low(3)))));
#else
  return transpose_cells(round_to_cells(tag, v));
#endif
}

// A vector's *blocks* are its runs of 16 bytes.
inline constexpr size_t kVectorBlocks = kLanes / 4;

// Transposes a square matrix of blocks.
HWY_INLINE void transpose_blocks([[maybe_unused]] Floats (&v)[kVectorBlocks]) {
#if HWY_TARGET == HWY_AVX3
  ENC8_UNROLL
  for (size_t round = 0; round < 2; ++round) {
    const __m512 a = v[0].raw, b = v[1].raw, c = v[2].raw, d = v[3].raw;
    v[0].raw = _mm512_shuffle_f32x4(a, b, 0x88), v[1].raw = _mm512_shuffle_f32x4(c, d, 0x88);
    v[2].raw = _mm512_shuffle_f32x4(a, b, 0xdd), v[3].raw = _mm512_shuffle_f32x4(c, d, 0xdd);
  }
#elif HWY_TARGET == HWY_AVX2
  const Floats lower = hn::ConcatLowerLower(kF32, v[1], v[0]);
  v[1] = hn::ConcatUpperUpper(kF32, v[1], v[0]);
  v[0] = lower;
#endif
}

// Transposes each block of four vectors as a 4 x 4 matrix of lanes.
HWY_INLINE void transpose_within_blocks(Floats (&v)[4]) {
  ENC8_UNROLL
  for (size_t round = 0; round < 2; ++round) {
    const Floats a = v[0], b = v[1], c = v[2], d = v[3];
    v[0] = hn::InterleaveLower(kF32, a, c), v[1] = hn::InterleaveUpper(kF32, a, c);
    v[2] = hn::InterleaveLower(kF32, b, d), v[3] = hn::InterleaveUpper(kF32, b, d);
  }
}

// Each lane gets the sum of the lanes whose index is 0 or 1 modulo 4, or 2 or 3, like its own.
HWY_INLINE Floats sum_halves(Floats v) {
  v += hn::Reverse2(kF32, v);
#if HWY_MAX_BYTES >= 32
  v += hn::SwapAdjacentBlocks(v);
#endif
#if HWY_MAX_BYTES >= 64
  v += hn::ConcatLowerUpper(kF32, v, v);
#endif
  return v;
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();

#endif
