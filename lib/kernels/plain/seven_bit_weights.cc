// dense/seven_bit_weights.cc, for one weight at a time. No plain kernel reads the corrections, but a file
// must be the same, and be refused for the same faults, on every machine.

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "kernels/dense/tiles.h"
#include "kernels/targets.h"

namespace enc8::detail::ENC8_TARGET {
namespace {

using namespace seven_bits;

// Two weights of the same output and group.
struct Pair {
  int32_t sum() const { return even + odd; }
  int32_t dot(Pair other) const { return even * other.even + odd * other.odd; }

  int32_t even, odd;
};

// Calls found(offset, value) with each of the panel's corrections. Returns whether it is within the bounds;
// if not, they mean nothing.
template <class Found>
bool find_corrections(const Panel& panel, const Found& found) {
  constexpr size_t kBlockLines = kBlock / kFilePacking.kr;
  const size_t lines = divide_up(panel.inputs, kFilePacking.kr);
  const int32_t zero = zero_point(panel.rectified);
  bool within_bounds = true;

  for (size_t quad = 0; quad < kLine; quad += 4) {
    uint32_t wide = 0;  // which may wrap around, for weights that are out of bounds
    for (size_t group = quad; group < quad + 4; group += 2) {
      const auto weights = [&](size_t line) {
        const auto* pair = reinterpret_cast<const int8_t*>(panel.bytes + (1 + line) * kLine + group);
        return Pair{pair[0], pair[1]};
      };
      for (size_t first = 0; first < lines; first += kBlockLines) {
        int32_t sum = 0, squares = 0, pairs = 0;
        for (size_t line = first; line < std::min(first + kBlockLines, lines); ++line) {
          const Pair w = weights(line);
          within_bounds &= std::max(std::abs(w.even), std::abs(w.odd)) <= kLargestWeight;
          squares += w.dot(w);
          sum += w.sum();
          if (line % 2 == 1) pairs += w.dot(weights(line - 1));
        }
        within_bounds &= squares <= kLargestNorm * kLargestNorm;

        const size_t at = first / kBlockLines * kLine + group;
        found(panel.correction_offset(Correction::kNarrow) + at, static_cast<uint16_t>(-zero * sum));
        found(panel.correction_offset(Correction::kNarrowWinograd) + at,
              static_cast<uint16_t>((64 - zero) * sum - pairs));
        wide -= (zero + kPairedOffset) * sum;
      }
      for (size_t line = 0; line + 3 <= lines; line += 3) {
        const Pair w0 = weights(line), w1 = weights(line + 1);
        wide -= w0.dot(w1) - 128 * w1.sum();
      }
    }
    found(panel.correction_offset(Correction::kWideWinograd) + quad, wide);
  }
  return within_bounds;
}

void write_corrections(const Panel& panel, std::byte* corrections) {
  find_corrections(
      panel, [&](size_t offset, auto value) { std::memcpy(corrections + offset, &value, sizeof value); });
}

Fault check(const Panel& panel, const std::byte* corrections) {
  bool same = true;
  const bool within_bounds = find_corrections(panel, [&](size_t offset, auto value) {
    same &= std::memcmp(corrections + offset, &value, sizeof value) == 0;
  });
  if (!within_bounds) return Fault::kOutOfBounds;
  return same ? Fault::kNone : Fault::kWrongCorrections;
}

}  // namespace

const WeightKernels kSevenBitWeights = {write_corrections, check};

}  // namespace enc8::detail::ENC8_TARGET
