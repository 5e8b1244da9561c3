#pragma once

// Attention's arrays, which have a query in each lane, and the way from rows into them and back.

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

// Transposes kLanes rows: calls visit(index, column) for their first `length` columns, and perhaps for the
// rest of that vector. Rows from `rows` on repeat the last one.
template <class Visit>
HWY_INLINE void for_each_column(Rows<const float> from, size_t rows, size_t length, const Visit& visit) {
  const float* row[kLanes];
  ENC8_UNROLL
  for (size_t i = 0; i < kLanes; ++i) row[i] = from[std::min(i, rows - 1)];

#if ENC8_ONE_LANE
  for (size_t column = 0; column < length; ++column) visit(column, load(row[0] + column));
#elif HWY_TARGET == HWY_AVX2  // which is slow to move data between a vector's halves, so the loads do that
  for (size_t column = 0; column < length; column += 4) {
    Floats v[4];
    ENC8_UNROLL
    for (size_t i = 0; i < 4; ++i) v[i] = Floats{_mm256_loadu2_m128(row[i + 4] + column, row[i] + column)};
    transpose_within_blocks(v);
    ENC8_UNROLL
    for (size_t i = 0; i < 4; ++i) visit(column + i, v[i]);
  }
#else
  for (size_t column = 0; column < length; column += kLanes) {
    Floats by_lane[4][kVectorBlocks];
    ENC8_UNROLL
    for (size_t block = 0; block < kVectorBlocks; ++block) {
      const float* const* four = row + 4 * block;
      Floats v[4] = {load(four[0] + column), load(four[1] + column), load(four[2] + column),
                     load(four[3] + column)};
      transpose_within_blocks(v);
      ENC8_UNROLL
      for (size_t i = 0; i < 4; ++i) by_lane[i][block] = v[i];
    }
    ENC8_UNROLL
    for (size_t i = 0; i < 4; ++i) {
      transpose_blocks(by_lane[i]);
      ENC8_UNROLL
      for (size_t block = 0; block < kVectorBlocks; ++block) visit(column + 4 * block + i, by_lane[i][block]);
    }
  }
#endif
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
