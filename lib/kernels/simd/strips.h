#pragma once

// The inner loop of both of attention's products: a few keys or channels, times a tile of queries.

#include <algorithm>

#include "kernels/simd/columns.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// ARM's conversions are slow. So its sums start from the bits of 1.5 * 2^23, and are then floats already,
// provided that they are below 2^22 in magnitude. That holds for a block of values, and for this many steps
// of scores.
inline constexpr int32_t kSumOrigin = ENC8_NEON ? 0x4b400000 : 0;
inline constexpr size_t kSmallSteps = 64;

HWY_INLINE Floats sum_to_float(Ints sums) { return hn::ConvertTo(kF32, sums - hn::Set(kI32, kSumOrigin)); }
HWY_INLINE Floats small_sum_to_float(Ints sums) {
  return ENC8_NEON ? hn::BitCast(kF32, sums) - splat(0x1.8p23f) : sum_to_float(sums);
}

// How many steps one Strip takes, of `steps` that are left.
constexpr size_t run_length(size_t steps) { return kNarrowSums ? std::min(steps, kRunSteps) : steps; }

// One operand of a product: a row of quads for each step, and what cancels the other's bias in each run.
struct Columns {
  template <Product kProduct>
  void prepare(size_t v, size_t steps) const {
    if constexpr (kRowBias<kProduct> != 0) {
      for (size_t step = 0; step < steps; step += run_length(steps)) {
        const Ints start = cancel_bias(quads.from(step).rows(v), run_length(steps - step));
        store_quads(start + hn::Set(kI32, kSumOrigin), starts.at(step / kRunSteps, v));
      }
    }
  }

  Columns from(size_t step) const { return {quads.from(step), starts.from(step / kRunSteps)}; }

  TileArray quads;
  TileArray starts;
};

struct Nothing {
  void operator()() const {}
};

// Multiplies kStripRows rows by every vector of columns, over one run of an even number of steps. It calls
// `meanwhile` after every two.
template <Product kProduct, size_t kVectors, class Meanwhile = Nothing>
HWY_INLINE Strip<kProduct, kVectors> multiply_strip(Cells rows, Columns columns, size_t steps,
                                                    const Meanwhile& meanwhile = {}) {
  Ints starts[kVectors];
  ENC8_UNROLL
  for (size_t v = 0; v < kVectors; ++v) {
    starts[v] = kRowBias<kProduct> ? load_quads(columns.starts.at(0, v)) : hn::Set(kI32, kSumOrigin);
  }
  Strip<kProduct, kVectors> strip(starts);
  size_t step = 0;
  do {
    Ints quads[2][kVectors];
    ENC8_UNROLL
    for (size_t n = 0; n < 2 * kVectors; ++n) {
      quads[n / kVectors][n % kVectors] = load_quads(columns.quads.at(step + n / kVectors, n % kVectors));
    }
    strip.add(rows.from(step), quads);
    meanwhile();
  } while ((step += 2) < steps);
  return strip;
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
