#pragma once

// Turns a block's t into byte weights. kernels/attention.h has the theory.

#include <algorithm>

#include "kernels/attention.h"
#include "kernels/simd/columns.h"
#include "kernels/simd/exp2.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// The largest t of a block in which every key is hidden. Unlike -inf, it can be subtracted.
inline constexpr float kNoScore = std::numeric_limits<float>::lowest();

struct BlockWeights {
  Floats exponent;     // the weights p are 2^(t - exponent), times a constant
  Floats denominator;  // sum(p / c)
  Floats byte_scale;   // p is its byte times this
};

// Rounds the largest t to a multiple of 1/32, as exp2_rough needs. A t too large to be rounded that way is
// first subtracted from all. Returns what is left of it, and adds that to `exponent`.
HWY_INLINE Floats coarse_top(Floats top, Rows<float> scores, size_t keys, Floats& exponent) {
  const auto large = hn::Abs(top) > splat(0x1p13f);
  const Floats subtracted = hn::IfThenElseZero(large, top);
  if (HWY_UNLIKELY(!hn::AllFalse(kF32, large))) {
    for (size_t key = 0; key < keys; ++key) store(load(scores[key]) - subtracted, scores[key]);
  }
  const Floats rest = (top - subtracted + splat(0x1.8p18f)) - splat(0x1.8p18f);
  exponent = subtracted + rest;
  return rest;
}

// Rounds the weights of a block as they are: the largest nearly fills its byte.
class WideRounding {
 public:
  static constexpr int kBits = 8;

  HWY_INLINE void add(const Floats (&p)[8], size_t key, Rows<float>, Rows<float> weights) {
    const Ints flip = splat_byte(kSignedWeights ? 0x80 : 0);
    Ints first = round_to_quads(kU8, p) ^ flip, second = round_to_quads(kU8, p + 4) ^ flip;
    pair_steps(first, second);
    store_quads(first, weights[key / 4]);
    store_quads(second, weights[key / 4 + 1]);
  }

  HWY_INLINE void choose_scale() const {}
  HWY_INLINE Floats finish(size_t, Rows<float>, Rows<float>) const { return splat(1); }
};

#if ENC8_ONE_LANE
class NarrowRounding;
#else
// Narrow sums need the 16 bytes in each half of a run to add up to at most 258, since 258 * 127 fits in
// int16. So the weights are first rounded to 12 bits, and then scaled by the largest such sum.
class NarrowRounding {
 public:
  static constexpr int kBits = 12;

  HWY_INLINE NarrowRounding()
      : halves_{hn::Zero(kI16), hn::Zero(kI16)}, most_(hn::Zero(kI32)), total_(most_), factor_(halves_[0]) {}

  // The 12-bit weights of two keys share a vector, which takes the place of the first key's scores.
  HWY_INLINE void add(const Floats (&p)[8], size_t key, Rows<float> scores, Rows<float>) {
    ENC8_UNROLL
    for (size_t n = 0; n < 8; n += 2) {
      const Shorts pair = hn::ReorderDemote2To(kI16, round_to_int(p[n]), round_to_int(p[n + 1]));
      store_quads(hn::BitCast(kI32, pair), scores[key + n]);
      halves_[n / 2 % 2] += pair;
    }
    if (key % (4 * kRunSteps) == 4 * kRunSteps - 8) end_run();
  }

  HWY_INLINE void choose_scale() {
    constexpr float kLimit = 250;  // rounding 16 weights adds at most 8
    end_run();
    const Floats most = hn::Max(hn::ConvertTo(kF32, most_), splat(1 << (kBits - 1)));
    const Ints ratio = round_to_int(splat(kLimit * 0x1p15f) / most - splat(0.5f));
    factor_ = hn::ReorderDemote2To(kI16, ratio, ratio);
  }

  HWY_INLINE Floats finish(size_t keys, Rows<float> scores, Rows<float> weights) const {
    Shorts rounded = hn::Zero(kI16);
    for (size_t key = 0; key < keys; key += 4) {
      const Shorts first = hn::MulFixedPoint15(hn::BitCast(kI16, load_quads(scores[key])), factor_);
      const Shorts second = hn::MulFixedPoint15(hn::BitCast(kI16, load_quads(scores[key + 2])), factor_);
      rounded += first + second;
      store_quads(transpose_cells(hn::BitCast(kI32, hn::ReorderDemote2To(kU8, first, second))),
                  weights[key / 4]);
    }
    // Equal weights would all be rounded the same way, so the scale restores their sum.
    return hn::ConvertTo(kF32, total_) / hn::Max(hn::ConvertTo(kF32, add_pair(rounded)), splat(1));
  }

 private:
  // Adds each query's two unsigned lanes.
  HWY_INLINE static Ints add_pair(Shorts pair) {
    return hn::ZipLower(kI32, pair, hn::Zero(kI16)) + hn::ZipUpper(kI32, pair, hn::Zero(kI16));
  }

  HWY_INLINE void end_run() {
    ENC8_UNROLL
    for (Shorts& half : halves_) {
      most_ = hn::Max(most_, add_pair(half));
      total_ += add_pair(half);
      half = hn::Zero(kI16);
    }
  }

  Shorts halves_[2];  // the current run's sums, in two lanes for each query
  Ints most_;
  Ints total_;
  Shorts factor_;  // from 12 bits to bytes, in units of 2^-15
};
#endif

// What is added to t, so that the largest weight nearly fills `bits`. The margin covers the rounding of the
// top, and the error of the exponential.
HWY_INLINE Floats shift_for(int bits, Floats top, Rows<float> scores, size_t keys, Floats& exponent) {
  return splat(static_cast<float>(bits) - 1.0f / 16) - coarse_top(top, scores, keys, exponent);
}

// The weights of kCount keys, whose shares it adds to two running denominators.
template <size_t kCount>
HWY_INLINE void weigh_keys(Rows<const float> scores, const float* value_factors, Floats shift,
                           Floats (&p)[kCount], Floats (&denominators)[2]) {
  ENC8_UNROLL
  for (size_t n = 0; n < kCount; n += 2) exp2_rough(load(scores[n]), load(scores[n + 1]), shift, p + n);
  ENC8_UNROLL
  for (size_t n = 0; n < kCount; ++n)
    denominators[n % 2] = hn::MulAdd(p[n], splat_nth(value_factors, n), denominators[n % 2]);
}

// `scores` has a row of t for each key, in groups of eight, and is overwritten. `weights` gets a row for each
// step. Every vector goes through a stage before the next stage starts, so that their latencies overlap.
HWY_INLINE void weigh(const KeyBlock& block, size_t keys, size_t vectors, const Floats* tops,
                      TileArray scores, TileArray weights, BlockWeights* results) {
  using Rounding = std::conditional_t<kNarrowSums, NarrowRounding, WideRounding>;
  Floats shifts[kTileVectors] = {};
  ENC8_NO_UNROLL
  for (size_t v = 0; v < vectors; ++v) {
    shifts[v] = shift_for(Rounding::kBits, tops[v], scores.rows(v), keys, results[v].exponent);
  }

  Rounding roundings[kTileVectors];
  ENC8_NO_UNROLL
  for (size_t v = 0; v < vectors; ++v) {
    Rounding rounding;
    const Floats shift = shifts[v];
    Floats denominators[2] = {splat(0), splat(0)};
    for (size_t key = 0; key < keys; key += 8) {
      Floats p[8];
      weigh_keys(scores.rows(v).from(key), block.value_factors + key, shift, p, denominators);
      rounding.add(p, key, scores.rows(v), weights.rows(v));
    }
    results[v].denominator = denominators[0] + denominators[1];
    rounding.choose_scale();
    roundings[v] = rounding;
  }
  ENC8_NO_UNROLL
  for (size_t v = 0; v < vectors; ++v)
    results[v].byte_scale = roundings[v].finish(keys, scores.rows(v), weights.rows(v));
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
