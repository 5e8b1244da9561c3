#pragma once

// Fills a KeyBlock. Keys and values both arrive as a row of quads for each four channels, with a quad for
// each key. For keys those are already cells. For values, whose product sums over keys, `seal` transposes
// each cell.

#include <algorithm>

#include "kernels/attention.h"
#include "kernels/simd/head_rows.h"
#if ENC8_AVX512_VNNI
#include "kernels/x86/paired_scores.h"
#endif
// Highway's contributed headers come after highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// The kernel takes keys in groups of two steps, or one strip. The last group is filled up with hidden keys.
inline constexpr size_t kKeyGroup = 8;
static_assert(kKeyGroup % kStripRows == 0);

inline constexpr size_t kQuadRowBytes = 4 * kBlockKeys;

inline Cells key_cells(const KeyBlock& block, size_t first_key) {
  return {block.keys() + 4 * first_key, 16, kQuadRowBytes};
}

inline Cells value_cells(const KeyBlock& block, size_t head_size, size_t first_channel) {
  return {block.values(head_size) + first_channel * kBlockKeys, kQuadRowBytes, 16};
}

inline void store_keys(const NewKeys& keys, KeyBlock& block, std::byte* scratch) {
  auto* space = reinterpret_cast<float*>(scratch);
  for (size_t first = 0; first < keys.count; first += kLanes) {
    const size_t slot = keys.first_slot + first;
    const Part used = {std::min(kLanes, keys.count - first)};

    // Only the used lanes are written, since the next slots may be another thread's.
    const HeadRows key(keys.keys.from(first), used.lanes, keys.head_size, space, keys.too_large + first);
    const HeadRows value(keys.values.from(first), used.lanes, keys.head_size,
                         space + kLanes * padded_head_size(keys.head_size), keys.too_large + first);
    const Floats key_scale = key.scale_for_scores(/*queries=*/false, keys.seven_bits),
                 factor = splat(1) / value.scale();
    key.write_quads(splat(1) / key_scale, kRowBias<Product::kScores>, used.lanes,
                    {block.keys() + 4 * slot, kQuadRowBytes});
    value.write_quads(factor, kRowBias<Product::kValues>, used.lanes,
                      {block.values(keys.head_size) + 4 * slot, kQuadRowBytes});
    used.store(key_scale, block.key_scales + slot);
    used.store(factor, block.value_factors + slot);
    used.store(used.load(keys.addends + first) - hn::Log2(kF32, factor), block.offsets + slot);
  }
}

HWY_INLINE void pair_cells(int8_t* first, int8_t* second) {
  Ints a = load_quads(first), b = load_quads(second);
  pair_steps(a, b);
  store_quads(a, first);
  store_quads(b, second);
}

// Unused slots get weights of zero. Where that is stored as -128, their values are cleared, or two
// stray bytes of -128 could overflow int16.
inline void seal(size_t keys, size_t head_size, KeyBlock& block) {
  const size_t slots = round_up(keys, kKeyGroup);
  for (size_t slot = keys; slot < slots; ++slot) {
    block.key_scales[slot] = 1;  // not 0, which has no exponent for x86/overlapped_scores.h to add to
    block.value_factors[slot] = 0;
    block.offsets[slot] = -kInf;
  }
  const size_t steps = padded_head_size(head_size) / 4;
#if ENC8_AVX512_VNNI
  for (size_t slot = 0; slot < slots; slot += kLanes)
    store_quads(negated_key_terms({block.keys() + 4 * slot, kQuadRowBytes}, steps),
                block.negated_terms + slot);
#endif
  for (size_t step = 0; step < steps; ++step) {
    int8_t* const value_row = block.values(head_size) + step * kQuadRowBytes;
#if ENC8_ONE_LANE
    for (size_t i = 0; i < 4 * slots; i += 16) transpose_cell(value_row + i);
#else
    int8_t* const key_row = block.keys() + step * kQuadRowBytes;
    for (size_t i = 0; i < 4 * slots; i += kVectorBytes) {
      const auto used = hn::FirstN(kI32, keys - std::min(keys, i / 4));
      const Ints values = load_quads(value_row + i);
      store_quads(transpose_cells(kSignedWeights ? hn::IfThenElseZero(used, values) : values), value_row + i);
      if (kPairedSteps && step % 2 == 0) pair_cells(key_row + i, key_row + kQuadRowBytes + i);
    }
    for (size_t i = 0; kPairedSteps && i < 4 * slots; i += 32) pair_cells(value_row + i, value_row + i + 16);
#endif
  }
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
