#pragma once

// What the NEON tiles share.

#include <arm_neon.h>

#include "kernels/dense/tile_runs.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// Has a vector computed here, whole and in a register. Left to itself, GCC moves every load of a step to its
// start, and then has too few registers for the sums.
template <class Vector>
HWY_INLINE Vector pin(Vector v) {
  asm volatile("" : "+w"(v));
  return v;
}

HWY_INLINE int8x16_t load_bytes(const void* from) { return vld1q_s8(static_cast<const int8_t*>(from)); }
HWY_INLINE int32x4_t load_words(const void* from) { return vreinterpretq_s32_s8(load_bytes(from)); }

// Stores the results of 4 outputs of one row. It holds copies, which the stores cannot alias.
class TileResults {
 public:
  HWY_INLINE explicit TileResults(const Tile& tile) : scales_(tile.panel().scales()), out_(tile.out) {}

  HWY_INLINE void put(int32x4_t sums, float row_scale, size_t row, size_t output) const {
    const float* scales = scales_ + output;
    store(dequantize_sums(Ints{sums}, row_scale, load(scales), load(scales + kFilePacking.nr)),
          out_[row] + output);
  }

 private:
  const float* scales_;
  Rows<float> out_;
};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
