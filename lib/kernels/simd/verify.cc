#include "kernels/verify.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "kernels/dense/tiles.h"
#include "kernels/simd/vectors.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();

// Included here, so that its functions are compiled for this target. They are all static.
#define XXH_INLINE_ALL
#define XXH_NO_STDLIB
#if HWY_TARGET == HWY_AVX2
#define XXH_VECTOR 2  // XXH_AVX2
#elif ENC8_ONE_LANE
#define XXH_VECTOR 0  // XXH_SCALAR
#define XXH_SIZE_OPT 1
#endif
#include <xxhash.h>

namespace enc8::detail::ENC8_TARGET {
namespace {

static_assert(sizeof(XXH3_state_t) <= sizeof(HashState) && alignof(XXH3_state_t) <= alignof(HashState));

void start_hash(HashState& state) { XXH3_64bits_reset(::new (&state) XXH3_state_t{}); }

void add_to_hash(HashState& state, std::span<const std::byte> bytes) {
  XXH3_64bits_update(reinterpret_cast<XXH3_state_t*>(&state), bytes.data(), bytes.size());
}

// The last few bytes are not worth a second copy of this code.
uint64_t finish_hash(const HashState& state) {
  if constexpr (HWY_TARGET == HWY_AVX2) return baseline::kVerify.finish_hash(state);
  return XXH3_64bits_digest(reinterpret_cast<const XXH3_state_t*>(&state));
}

#if ENC8_ONE_LANE

PanelFault check_panel(const std::byte* panel, size_t inputs) {
  bool sums_match = true;
  for (size_t output = 0; output < kFilePacking.nr; ++output) {
    auto total = static_cast<uint32_t>(load_quads(panel + 4 * output).raw);  // negated, so this ends as zero
    for (size_t input = 0; input < round_up(inputs, 4); input += 2) {
      const auto* pair =
          reinterpret_cast<const int8_t*>(panel + (1 + input / 4) * kLine + 4 * output + input % 4);
      if (std::min(pair[0], pair[1]) == -128 || std::abs(pair[0] + pair[1]) > 128)
        return PanelFault::kSaturates;
      total += pair[0] + pair[1];
    }
    sums_match &= total == 0;
  }
  return sums_match ? PanelFault::kNone : PanelFault::kWrongSums;
}

#else

PanelFault check_panel(const std::byte* panel, size_t inputs) {
  constexpr size_t kVectors = kLine / kVectorBytes;
  constexpr size_t kLinesInInt16 = 127;  // a pair of weights sums to at most 256 in magnitude
  const auto* weights = reinterpret_cast<const int8_t*>(panel + kLine);
  const size_t lines = divide_up(inputs, kFilePacking.kr);

  auto lowest_weight = hn::Zero(kI8);
  auto lowest_pair = hn::Zero(kI16), highest_pair = lowest_pair;
  Uints totals[kVectors];  // the stored sums are negated, so these end as zero
  ENC8_UNROLL
  for (size_t v = 0; v < kVectors; ++v) {
    totals[v] = hn::BitCast(kU32, hn::LoadU(kI8, weights - kLine + v * kVectorBytes));
  }
  for (size_t first = 0; first < lines; first += kLinesInInt16) {
    decltype(lowest_pair) sums[kVectors];
    ENC8_UNROLL
    for (auto& sum : sums) sum = hn::Zero(kI16);
    for (size_t line = first; line < std::min(lines, first + kLinesInInt16); ++line) {
      ENC8_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        const auto bytes = hn::LoadU(kI8, weights + line * kLine + v * kVectorBytes);
        const auto pairs = hn::SatWidenMulPairwiseAdd(kI16, hn::Set(kU8, 1), bytes);
        lowest_weight = hn::Min(lowest_weight, bytes);
        lowest_pair = hn::Min(lowest_pair, pairs);
        highest_pair = hn::Max(highest_pair, pairs);
        sums[v] += pairs;
      }
    }
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      totals[v] += hn::BitCast(kU32, hn::WidenMulPairwiseAdd(kI32, sums[v], hn::Set(kI16, 1)));
    }
  }

  if (!hn::AllTrue(kI8, lowest_weight > hn::Set(kI8, -128)) ||
      !hn::AllTrue(kI16, hn::Max(highest_pair, hn::Neg(lowest_pair)) < hn::Set(kI16, 129))) {
    return PanelFault::kSaturates;
  }
  for (const Uints total : totals) {
    if (!hn::AllTrue(kU32, total == hn::Zero(kU32))) return PanelFault::kWrongSums;
  }
  return PanelFault::kNone;
}

#endif

bool all_within(std::span<const float> values, float least) {
  auto within = hn::FirstN(kF32, kLanes);
  along(values.size(), [&](size_t i, auto lanes) HWY_ATTR {
    const Floats v = lanes.load(values.data() + i);
    within = hn::And(within, hn::And(v >= lanes.zero_rest(splat(least)), v < splat(kInf)));
  });
  return hn::AllTrue(kF32, within);
}

}  // namespace

const VerifyKernels kVerify = {start_hash,  add_to_hash, finish_hash,
                               check_panel, all_within,  &kSevenBitWeights};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
