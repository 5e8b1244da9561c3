#pragma once

// What the attention kernels share; kernels/attention.h has the theory.

#include <algorithm>

#include "kernels/attention.h"
#include "kernels/simd/vectors.h"
// Highway's contributed headers come after highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// The largest t of a block in which every key is hidden. Unlike -inf, it can be subtracted.
inline constexpr float kNoScore = std::numeric_limits<float>::lowest();

// Gives a block's scales and offsets their second meanings, and hides the places after its last key.
inline void seal_scales(size_t keys, KeyBlock& block) {
  for (size_t i = 0; i < kBlockKeys; i += kLanes) {
    const auto used = hn::FirstN(kF32, keys - std::min(keys, i));
    const Floats scales = hn::IfThenElse(used, load(block.value_scales + i), splat(1));
    store(hn::IfThenElseZero(used, load(block.key_scales + i)), block.key_scales + i);
    store(hn::IfThenElse(used, load(block.offsets + i) + hn::Log2(kF32, scales), splat(-kInf)),
          block.offsets + i);
    store(splat(1) / scales, block.value_scales + i);
  }
}

// Sums over blocks are kept relative to 2^reference. The reference moves only when a block exceeds it by far,
// so old sums seldom need rescaling, and a block with no visible key changes no bit.
HWY_INLINE Floats next_reference(Floats reference, Floats block_top) {
  return hn::IfThenElse(block_top > reference + splat(16), block_top, reference);
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
