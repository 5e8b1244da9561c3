#pragma once

// Rounds one head of several tokens to bytes, each token with its own scale, and gives each token a lane. The
// bytes are transposed, and not the floats, since they are a quarter as much.

#include <algorithm>

#include "kernels/attention.h"
#include "kernels/simd/dot.h"
#include "kernels/simd/quantize.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

class HeadRows {
 public:
  // Up to kLanes tokens; further lanes hold copies of theirs. `space` has room for kLanes padded heads. A
  // token that passes kLargestHeadValue counts as zeros, and is marked in `too_large`.
  HWY_INLINE HeadRows(Rows<const float> tokens, size_t count, size_t head_size, float* space, bool* too_large)
      : count_(count), channels_(padded_head_size(head_size)) {
    if (head_size != channels_) tokens = copy_to(space, tokens, head_size);
    take(tokens);
    if (HWY_UNLIKELY(!hn::AllTrue(kF32, peaks_ <= splat(kLargestHeadValue))))
      drop_large_tokens(tokens, space, too_large);
  }

  size_t steps() const { return channels_ / 4; }

  // The scale that brings the largest magnitude to 127. It is never below 2^-40.
  HWY_INLINE Floats scale() const { return hn::Max(peaks_ * splat(1.0f / 127), splat(0x1p-40f)); }

  // The scale for queries and keys. For narrow sums it is large enough that each half of a run has a norm of
  // at most 181 after rounding, so that by Cauchy-Schwarz its products add up to at most 181^2 = 32,761. And
  // queries meet keys that are biased to 1..255, two products at a time. Those fit in int16 if neighbouring
  // channels add up to at most 128 after rounding.
  HWY_INLINE Floats scale_for_scores([[maybe_unused]] bool queries, bool seven_bits) const {
    if (ENC8_AVX512_VNNI && seven_bits) return scale() * splat(127.0f / 63);
#if !ENC8_ONE_LANE
    if constexpr (kNarrowSums) {
      constexpr float kNorm = 179;  // rounding 16 values adds at most 2
      const Floats per_pair = splat(queries ? kNorm / 127 : 0);
      const Floats squares = largest_of_each([&](const float* x) HWY_ATTR {
        Floats most = splat(0), pair = splat(0);
        for (size_t run = 0; run < channels_; run += 4 * kRunSteps) {
          Floats sums = splat(0);
          for (size_t i = run; i < std::min(channels_, run + 4 * kRunSteps); i += 16) {
            ENC8_UNROLL
            for (size_t j = 0; j < 16; j += kLanes) {
              const Floats v = load(x + i + j);
              sums = hn::MulAdd(v, v, sums);
              pair = hn::Max(pair, hn::Abs(v + hn::Reverse2(kF32, v)));
            }
          }
          most = hn::Max(most, sum_halves(sums));
        }
        return bits_of(hn::Max(most, (pair * per_pair) * (pair * per_pair)));
      });
      return hn::Max(scale(), hn::Sqrt(squares) * splat(1 / kNorm));
    }
#endif
    return scale();
  }

  // Writes the first `lanes` of a vector for each step: the signed bytes of four channels times `factor`,
  // with `bias` added.
  HWY_NOINLINE void write_quads(Floats factor, uint8_t bias, size_t lanes, Rows<int8_t> out) const {
    const auto write = [=](size_t step, Ints quads) HWY_ATTR {
      quads = quads ^ splat_byte(bias);
      if (lanes == kLanes) return store_quads(quads, out[step]);
      hn::StoreN(quads, kI32, reinterpret_cast<int32_t*>(out[step]), lanes);
    };
    const size_t channels = channels_;
#if ENC8_ONE_LANE
    for (size_t i = 0; i < channels; i += 4) {
      const float* x = rows_[0] + i;
      const Floats scaled[4] = {load(x) * factor, load(x + 1) * factor, load(x + 2) * factor,
                                load(x + 3) * factor};
      write(i / 4, round_to_quads(kI8, scaled));
    }
#else
    float factors[kLanes];
    spill(factor, factors);
    for (size_t i = 0; i < channels; i += kLanes) {
      Floats cells[kVectorBlocks];
      ENC8_UNROLL
      for (size_t block = 0; block < kVectorBlocks; ++block) {
        Floats scaled[4];
        ENC8_UNROLL
        for (size_t n = 0; n < 4; ++n)
          scaled[n] = load(rows_[4 * block + n] + i) * splat_nth(factors, 4 * block + n);
        cells[block] = hn::BitCast(kF32, round_to_cells(kI8, scaled));
      }
      transpose_blocks(cells);
      ENC8_UNROLL
      for (size_t block = 0; block < kVectorBlocks; ++block) write(i / 4 + block, bits_of(cells[block]));
    }
#endif
  }

 private:
  // Each token's lane gets the largest of lanes_of(its row).
  template <class LanesOf>
  HWY_INLINE Floats largest_of_each(const LanesOf& lanes_of) const {
    Ints lanes[kLanes];
    size_t i = 0;
    do {
      lanes[i] = lanes_of(rows_[i]);
    } while (++i < count_);
    for (; i < kLanes; ++i) lanes[i] = lanes[count_ - 1];
    return row_maxima(lanes, kLanes);
  }

  // Gives each lane its row, and finds their peaks.
  HWY_NOINLINE void take(Rows<const float> tokens) {
    Ints peaks[kLanes];
    const float* row = tokens[0];
    repeat<kLanes>([&](size_t n) ENC8_INLINED {
      rows_[n] = row += n > 0 && n < count_ ? tokens.stride : 0;
      peaks[n] = hn::Zero(kI32);
    });
    size_t i = 0;
    do {
      asm volatile("" : "+m"(rows_));  // or else GCC parks some of them in vector registers
      repeat<kLanes>([&](size_t n) ENC8_INLINED {
        peaks[n] = opaque(hn::Max(peaks[n], bits_of(hn::Abs(load(rows_[n] + i)))));
      });
    } while ((i += kLanes) < channels_);
    peaks_ = hn::BitCast(kF32, fold_lanes(peaks, kLanes, Larger()));
  }

  // The caller's rows go on with other heads, so zeros can only be written to a copy.
  [[gnu::cold]] HWY_NOINLINE Rows<const float> copy_to(float* space, Rows<const float> tokens,
                                                       size_t length) const {
    const Rows<float> copy = {space, channels_};
    for (size_t i = 0; i < count_; ++i) std::fill(std::copy_n(tokens[i], length, copy[i]), copy[i + 1], 0.0f);
    return copy;
  }

  [[gnu::cold]] HWY_NOINLINE void drop_large_tokens(Rows<const float> tokens, float* space, bool* too_large) {
    float peaks[kLanes];
    store(peaks_, peaks);
    if (tokens.first != space) tokens = copy_to(space, tokens, channels_);
    for (size_t i = 0; i < count_; ++i) {
      if (peaks[i] <= kLargestHeadValue) continue;
      too_large[i] = true;
      std::fill_n(space + i * channels_, channels_, 0.0f);
    }
    take(tokens);
  }

  Floats peaks_;
  const float* rows_[kLanes];
  size_t count_;
  size_t channels_;
};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
