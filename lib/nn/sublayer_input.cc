#include "nn/sublayer_input.h"

#include "nn/norm.h"

namespace enc8::detail {

const float* SublayerInput::row(size_t i) const {
  if (!norm_) return sequence_.x[tile_[i]];
  if (i == 0 || i == staged_end_) {
    staged_first_ = i;
    staged_end_ = i + normalize_group(*norm_, sequence_, tile_, i, {}, staging_, worker_);
  }
  return staging_[i - staged_first_];
}

const float* SublayerInput::row_with_position(size_t i) const {
  // Unless they are few, a pass starts by reading rows that have left the core's caches, and in
  // sequence-first layout not in order.
  if (const size_t later = i + 2; later < size() && size() > 24) {
    constexpr size_t kLine = 64 / sizeof(float);
    const float* x = sequence_.x[tile_[later]];
    const float* pos = sequence_.pos.first ? sequence_.pos[tile_[later]] : x;
    for (size_t j = 0; j < sequence_.width; j += kLine) {
      __builtin_prefetch(x + j);
      __builtin_prefetch(pos + j);
    }
  }
  if (!sequence_.pos.first) return row(i);
  // The first row of the staging has either been used, or is this one.
  worker_.kernels.rows->add(row(i), sequence_.pos[tile_[i]], sequence_.width, staging_[0]);
  return staging_[0];
}

}  // namespace enc8::detail
