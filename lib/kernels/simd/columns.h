#pragma once

// Brings one head of several tokens into the lanes of vectors, a token in each, and rounds it to bytes there.
// Each token gets its own scale, and finding it takes no step across lanes.

#include <algorithm>

#include "kernels/attention.h"
#include "kernels/simd/dot.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

inline constexpr size_t kTileQueries = kTileVectors * kLanes;
static_assert(kTileQueries <= kMaxTileQueries);

// An array in scratch memory, with a column for each query of a tile.
struct TileArray {
  float* at(size_t row, size_t v = 0) const { return first + row * kTileQueries + v * kLanes; }
  Rows<float> rows(size_t v) const { return {at(0, v), kTileQueries}; }
  TileArray from(size_t row) const { return {at(row)}; }

  float* first;
};

// Transposes kCount vectors, by interleaving them within every kCount lanes.
template <size_t kCount>
HWY_INLINE void transpose_vectors([[maybe_unused]] Floats (&v)[kCount]) {
#if !ENC8_ONE_LANE
  constexpr size_t kRounds = hwy::CeilLog2(kCount);
  ENC8_UNROLL
  for (size_t round = 0; round < kRounds; ++round) {
    Floats next[kCount];
    ENC8_UNROLL
    for (size_t i = 0; i < kCount / 2; ++i) {
      const Floats a = v[i], b = v[i + kCount / 2];
      next[2 * i] = kCount == 4 ? hn::InterleaveLower(kF32, a, b) : hn::InterleaveWholeLower(kF32, a, b);
      next[2 * i + 1] = kCount == 4 ? hn::InterleaveUpper(kF32, a, b) : hn::InterleaveWholeUpper(kF32, a, b);
    }
    ENC8_UNROLL
    for (size_t i = 0; i < kCount; ++i) v[i] = next[i];
  }
#endif
}

// Transposes kLanes rows, up to `length` or the end of that vector. Rows from `rows` on repeat the last one.
HWY_INLINE void transpose_inline(Rows<const float> from, size_t rows, size_t length, Rows<float> to) {
  const float* row[kLanes];
  ENC8_UNROLL
  for (size_t i = 0; i < kLanes; ++i) row[i] = from[std::min(i, rows - 1)];

  // AVX2 is slow to move data between a vector's halves, so the loads do that.
  constexpr size_t kCount = kLanes == 8 ? 4 : kLanes;
  float* out = to.first;
  for (size_t column = 0; column < length; column += kCount) {
    Floats v[kCount];
    ENC8_UNROLL
    for (size_t i = 0; i < kCount; ++i) {
#if HWY_TARGET == HWY_AVX2
      v[i] = Floats{_mm256_loadu2_m128(row[i + 4] + column, row[i] + column)};
#else
      v[i] = load(row[i] + column);
#endif
    }
    transpose_vectors(v);
    ENC8_UNROLL
    for (size_t i = 0; i < kCount; ++i, out += to.stride) store(v[i], out);
  }
}

HWY_NOINLINE inline void transpose(Rows<const float> from, size_t rows, size_t length, Rows<float> to) {
  transpose_inline(from, rows, length, to);
}

// Up to kLanes tokens, with a vector for each channel of their head.
class HeadColumns {
 public:
  // `space` holds kLanes * padded_head_size() floats.
  HeadColumns(Rows<const float> tokens, size_t count, size_t head_size, float* space)
      : columns_(space), channels_(padded_head_size(head_size)) {
    transpose(tokens, count, head_size, {space, kLanes});
    for (size_t i = head_size; i < channels_; ++i) store(splat(0), space + i * kLanes);
  }

  size_t steps() const { return channels_ / 4; }

  // The scale that brings the largest magnitude to 127. It is never below 2^-40.
  Floats scale() const {
    Floats largest[2] = {splat(0), splat(0)};
    for (size_t i = 0; i < channels_; i += 4) {
      ENC8_UNROLL
      for (size_t n = 0; n < 4; ++n) largest[n % 2] = hn::Max(largest[n % 2], hn::Abs(channel(i + n)));
    }
    return hn::Max(hn::Max(largest[0], largest[1]) * splat(1.0f / 127), splat(0x1p-40f));
  }

  // The scale for queries and keys. For narrow sums it is large enough that each half of a run has a norm of
  // at most 181 after rounding, so that by Cauchy-Schwarz its products add up to at most 181^2 = 32,761.
  Floats scale_for_scores() const {
    Floats least = scale();
    if constexpr (kNarrowSums) {
      constexpr float kNorm = 179;  // rounding 16 values adds at most 2
      Floats most = splat(0);
      for (size_t run = 0; run < channels_; run += 4 * kRunSteps) {
        Floats squares[4] = {splat(0), splat(0), splat(0), splat(0)};
        for (size_t i = run; i < std::min(channels_, run + 4 * kRunSteps); i += 4) {
          ENC8_UNROLL
          for (size_t n = 0; n < 4; ++n) squares[n] = hn::MulAdd(channel(i + n), channel(i + n), squares[n]);
        }
        most = hn::Max(most, hn::Max(squares[0] + squares[1], squares[2] + squares[3]));
      }
      least = hn::Max(least, hn::Sqrt(most) * splat(1 / kNorm));
    }
    return least;
  }

  // Queries meet keys that are biased to 1..255, two products at a time. For narrow sums, those fit in int16
  // if neighbouring channels add up to at most 128 after rounding.
  Floats scale_for_queries() const {
    Floats largest = splat(0);
    for (size_t i = 0; kNarrowSums && i < channels_; i += 2) {
      largest = hn::Max(largest, hn::Abs(channel(i) + channel(i + 1)));
    }
    return hn::Max(scale_for_scores(), largest * splat(1.0f / 127));
  }

  // The signed bytes of four channels.
  HWY_INLINE Ints quads(size_t step, Floats factor) const {
    Floats scaled[4];
    ENC8_UNROLL
    for (size_t n = 0; n < 4; ++n) scaled[n] = channel(4 * step + n) * factor;
    return round_to_quads(kI8, scaled);
  }

 private:
  HWY_INLINE Floats channel(size_t i) const { return load(columns_ + i * kLanes); }

  const float* columns_;
  size_t channels_;
};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
