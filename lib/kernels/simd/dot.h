#pragma once

// The target's dot products of bytes. They are all that the attention and sparse kernels know of an ISA.
//
//   kStripRows, kTileVectors   how many rows and vectors of columns have their sums in registers
//   kSignedWeights             if true, attention's weights are stored less 128, which Strip makes up for
//   kNarrowSums                if true, a Strip sums in int16. It then takes at most kRunSteps steps, and the
//                              products of each *half*, the first two bytes of its quads or the last two,
//                              must add up to an int16
//   kRowBias<product>          what is added to each byte of the rows, where they must be unsigned
//   cancel_bias(columns, ...)  the value to start a Strip from, so that the bias drops out
//   kPairedSteps               if true, columns and cells must have been through pair_steps
//   Strip<product, vectors>    the sums of kStripRows rows with that many vectors of columns:
//     add(rows, columns)         adds two steps
//     sums(row, vector)          reads them as int32
//   add_weighted_rows(...)     the sparse product's step, over four rows of weights

#include "kernels/simd/shuffles.h"

#if ENC8_ONE_LANE
#include "kernels/plain/dot.h"
#elif defined(__x86_64__)
#include "kernels/x86/dot.h"
#else
#include "kernels/arm/dot.h"
#endif

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// A *run* is the steps that one Strip sums. Only narrow sums need more than one.
inline constexpr size_t kRunSteps = 8;

// Interleaves the quads of two consecutive steps, where the target wants eight bytes side by side.
HWY_INLINE void pair_steps([[maybe_unused]] Ints& first, [[maybe_unused]] Ints& second) {
#if !ENC8_ONE_LANE
  if constexpr (kPairedSteps) {
    const Ints lower = hn::InterleaveLower(kI32, first, second);
    second = hn::InterleaveUpper(kI32, first, second);
    first = lower;
  }
#endif
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
