#pragma once

// Attention's scores for heads of 32 channels, on AVX-512 with VNNI. With so few steps, turning the sums into
// t is a fifth of the work, and comes in bursts that leave the multipliers waiting for stores. Here each sum
// is finished between two steps of the next keys' product instead.
//
// The queries' scales are powers of two, which costs them half a bit on average. Multiplying a key's scale by
// one is then an addition to its exponent, for which AMD's cores have pipes to spare.

#include "kernels/simd/key_block.h"
#include "kernels/simd/softmax.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

class OverlappedScores {
 public:
  static constexpr size_t kSteps = 8;

  // The least power of two that is not below `scale`.
  HWY_INLINE static Floats query_scale(Floats scale) {
    const Ints fraction = hn::Set(kI32, 0x7fffff);
    return hn::BitCast(kF32, hn::AndNot(fraction, bits_of(scale) + fraction));
  }

  // Computes t and its maximum for a whole tile of queries, with the same bits as the usual way.
  HWY_NOINLINE static void compute(const KeyBlock& block, size_t slots, Columns queries,
                                   const Floats (&query_scales)[kTileVectors], TileArray scores,
                                   Floats (&results)[kTileVectors]) {
    Floats tops[kTileVectors];
    Ints exponents[kTileVectors];
    repeat<kTileVectors>([&](size_t v) ENC8_INLINED {
      tops[v] = splat(kNoScore);
      exponents[v] = bits_of(query_scales[v]) - bits_of(splat(1));
    });
    Sums sums = multiply(key_cells(block, 0), queries, [](size_t) {});
    size_t first = 0;
    const auto finish = [&](size_t n) ENC8_INLINED {
      const size_t key = first + n / kTileVectors, v = n % kTileVectors;
      const Floats scale = hn::BitCast(kF32, bits_of(splat(block.key_scales[key])) + exponents[v]);
      const Floats t = hn::MulAdd(sum_to_float(sums[n]), scale, splat(block.offsets[key]));
      store(t, scores.at(key, v));
      tops[v] = opaque(hn::Max(tops[v], t));
    };
    for (; first + kKeys < slots; first += kKeys)
      sums = multiply(key_cells(block, first + kKeys), queries, finish);
    repeat<kSteps>(finish);
    repeat<kTileVectors>([&](size_t v) ENC8_INLINED { results[v] = tops[v]; });
  }

 private:
  static constexpr size_t kKeys = kSteps / kTileVectors;  // at a time, so that each step has a sum to finish
  using Sums = std::array<Ints, kKeys * kTileVectors>;

  // Calls meanwhile(step) after each step.
  template <class Meanwhile>
  HWY_INLINE static Sums multiply(Cells keys, Columns queries, const Meanwhile& meanwhile) {
    Sums sums;
    repeat<kKeys * kTileVectors>(
        [&](size_t n) ENC8_INLINED { sums[n] = load_quads(queries.starts.at(0, n % kTileVectors)); });
    repeat<kSteps>([&](size_t step) ENC8_INLINED {
      repeat<kKeys * kTileVectors>([&](size_t n) ENC8_INLINED {
        add_dot(sums[n], splat_quad(keys.quad(n / kTileVectors, step)),
                load_quads(queries.quads.at(step, n % kTileVectors)));
      });
      asm volatile("" :);  // keeps the compiler from gathering the steps again
      meanwhile(step);
    });
    return sums;
  }
};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
