// Checks weights against the contract in seven_bits.h, and works out their corrections. The kernels that use
// each correction explain its formula.

#include <algorithm>
#include <cstring>

#include "kernels/dense/tiles.h"
#include "kernels/seven_bits.h"
#include "kernels/simd/vectors.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

using namespace seven_bits;

constexpr size_t kBlockLines = kBlock / kFilePacking.kr;

// A vector of weights, widened: each 16-bit lane has two of the same output and group.
struct Weights {
  HWY_INLINE explicit Weights(const std::byte* at) {
    const Shorts both = hn::BitCast(kI16, hn::LoadU(kI8, reinterpret_cast<const int8_t*>(at)));
    even = hn::ShiftRight<8>(hn::ShiftLeft<8>(both));
    odd = hn::ShiftRight<8>(both);
  }

  HWY_INLINE Shorts sum() const { return even + odd; }
  HWY_INLINE Shorts dot(const Weights& other) const { return even * other.even + odd * other.odd; }

  Shorts even, odd;
};

HWY_INLINE Shorts times(int factor, Shorts v) { return hn::Set(kI16, static_cast<int16_t>(factor)) * v; }
HWY_INLINE Ints sum_groups(Shorts v) { return hn::WidenMulPairwiseAdd(kI32, v, hn::Set(kI16, 1)); }

// Calls found(offset, vector) with each of the panel's corrections. Returns whether it is within the bounds;
// if not, they mean nothing.
template <class Found>
HWY_INLINE bool find_corrections(const Panel& panel, const Found& found) {
  const size_t lines = divide_up(panel.inputs, kFilePacking.kr);
  const int zero = zero_point(panel.rectified);
  Shorts largest_square = hn::Zero(kI16), largest_squares = hn::Zero(kI16);

  for (size_t part = 0; part < kLine; part += kVectorBytes) {
    const auto weights = [&](size_t line)
                             HWY_ATTR { return Weights(panel.bytes + (1 + line) * kLine + part); };
    Ints wide = hn::Zero(kI32);
    for (size_t first = 0; first < lines; first += kBlockLines) {
      const size_t end = std::min(first + kBlockLines, lines);
      Shorts sum = hn::Zero(kI16), squares = sum, pairs = sum;
      const auto add = [&](const Weights& w) HWY_ATTR {
        largest_square = hn::Max(largest_square, hn::Max(w.even * w.even, w.odd * w.odd));
        squares = hn::SaturatedAdd(squares, w.dot(w));
        sum += w.sum();
      };
      for (size_t line = first; line + 1 < end; line += 2) {
        const Weights w0 = weights(line), w1 = weights(line + 1);
        add(w0);
        add(w1);
        pairs += w0.dot(w1);
      }
      if (end % 2 != 0) add(weights(end - 1));
      largest_squares = hn::Max(largest_squares, squares);

      const size_t at = first / kBlockLines * kLine + part;
      found(panel.correction_offset(Correction::kNarrow) + at, hn::BitCast(kU8, times(-zero, sum)));
      found(panel.correction_offset(Correction::kNarrowWinograd) + at,
            hn::BitCast(kU8, times(64 - zero, sum) - pairs));
      wide += sum_groups(times(-1, sum)) * hn::Set(kI32, zero + kPairedOffset);
    }
    for (size_t line = 0; line + 3 <= lines; line += 3) {
      const Weights w0 = weights(line), w1 = weights(line + 1);
      wide -= sum_groups(w0.dot(w1) - hn::ShiftLeft<7>(w1.sum()));  // each lane is within 24,066
    }
    found(panel.correction_offset(Correction::kWideWinograd) + part, hn::BitCast(kU8, wide));
  }
  return hn::ReduceMax(kI16, largest_square) <= kLargestWeight * kLargestWeight &&
         hn::ReduceMax(kI16, largest_squares) <= kLargestNorm * kLargestNorm;
}

void write_corrections(const Panel& panel, std::byte* corrections) {
  find_corrections(panel, [&](size_t offset, Bytes bytes) HWY_ATTR {
    hn::StoreU(bytes, kU8, reinterpret_cast<uint8_t*>(corrections + offset));
  });
}

Fault check(const Panel& panel, const std::byte* corrections) {
  Bytes differences = hn::Zero(kU8);
  const bool within_bounds = find_corrections(panel, [&](size_t offset, Bytes bytes) HWY_ATTR {
    differences |= bytes ^ hn::LoadU(kU8, reinterpret_cast<const uint8_t*>(corrections + offset));
  });
  if (!within_bounds) return Fault::kOutOfBounds;
  return hn::AllTrue(kU8, differences == hn::Zero(kU8)) ? Fault::kNone : Fault::kWrongCorrections;
}

}  // namespace

const WeightKernels kSevenBitWeights = {write_corrections, check};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
