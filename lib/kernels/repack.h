#pragma once

// From the file's layout to another of XNNPACK's. Running in place, this happens for each panel and each tile
// of rows. So the layout is given in template arguments, and the inner loops unroll into plain moves.

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "kernels/gemm.h"

namespace enc8::detail {

template <size_t kNr, size_t kKr, size_t kSr>
class Repacker {
 public:
  // See GemmKernel::repack.
  static void repack(const std::byte* __restrict panel, size_t inputs, std::byte* __restrict out) {
    const size_t held = kFilePacking.padded_inputs(inputs), wanted = round_up(inputs, kKr * kSr);
    const size_t whole = std::min(held, wanted) / kGroup * kGroup;
    const std::byte* weights = panel + kLine;
    const std::byte* scales = weights + held * kOutputs;
    for (size_t first = 0; first < kOutputs; first += kNr) {
      const std::byte* from = weights + first * kQuad;
      out = std::copy_n(panel + 4 * first, 4 * kNr, out);
      for (size_t k = 0; k < whole; k += kGroup)
        move_group(from + k * kOutputs, kGroup, kGroup, out + k * kNr);
      move_group(from + whole * kOutputs, held - whole, wanted - whole, out + whole * kNr);
      out = std::copy_n(scales + 4 * first, 4 * kNr, out + wanted * kNr);
      out = std::copy_n(scales + kLine + 4 * first, 4 * kNr, out);
    }
  }

 private:
  static constexpr size_t kOutputs = kFilePacking.nr, kQuad = kFilePacking.kr, kLine = kOutputs * kQuad;
  static constexpr size_t kRun = std::min(kKr, kQuad);          // weights that are neighbours in both layouts
  static constexpr size_t kGroup = std::max(kKr * kSr, kQuad);  // inputs after which both layouts repeat
  static_assert(kOutputs % kNr == 0);

  // Writes the first `wanted` inputs of a group, for kNr outputs. Those from `held` on are zero.
  [[gnu::always_inline]] static void move_group(const std::byte* __restrict from, size_t held, size_t wanted,
                                                std::byte* __restrict to) {
    for (size_t step = 0; step < wanted; step += kKr) {
#pragma GCC unroll 16
      for (size_t output = 0; output < kNr; ++output) {
        for (size_t i = 0; i < kKr; i += kRun, to += kRun) {
          const size_t input = kSr == 1 ? step + i : (step + i + output * kKr) % kGroup;
          if (input < held) {
            std::memcpy(to, from + input / kQuad * kLine + output * kQuad + input % kQuad, kRun);
          } else {
            std::memset(to, 0, kRun);
          }
        }
      }
    }
  }
};

}  // namespace enc8::detail
