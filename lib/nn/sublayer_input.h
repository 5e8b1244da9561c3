#pragma once

#include <cstddef>

#include "nn/norm.h"
#include "nn/sequence.h"
#include "nn/worker.h"

namespace enc8::detail {

// What attention or a feed-forward block reads: a tile's rows of the residual stream, normalized first in a
// pre-norm layer. Rows are made a few at a time, so that they are still in the nearest cache when they are
// used. They must be asked for in order, from the first. Each is valid until the next is asked for.
class SublayerInput {
 public:
  // `norm` may be null. `staging` has a padded row for each token.
  SublayerInput(const Sequence& sequence, TokenTile tile, const Norm* norm, Rows<float> staging,
                Worker& worker)
      : sequence_(sequence), tile_(tile), norm_(norm), staging_(staging), worker_(worker) {}

  TokenTile tile() const { return tile_; }
  size_t size() const { return tile_.size(); }

  // x
  const float* row(size_t i) const {
    if (!norm_) return sequence_.x[tile_[i]];
    if (i == 0 || i == staged_end_) {
      staged_first_ = i;
      staged_end_ = i + normalize_group(*norm_, sequence_, tile_, i, {}, staging_, worker_);
    }
    return staging_[i - staged_first_];
  }

  // x + pos
  const float* row_with_position(size_t i) const {
    prefetch(i + 2);
    if (!sequence_.pos.first) return row(i);
    // The first row of the staging has either been used, or is this one.
    worker_.kernels.rows->add(row(i), sequence_.pos[tile_[i]], sequence_.width, staging_[0]);
    return staging_[0];
  }

 private:
  // A pass starts by reading rows that have left the core's caches, and in sequence-first layout not in
  // order. GCC deletes a call that does nothing but prefetch, hence the forced inlining.
  [[gnu::always_inline]] void prefetch(size_t i) const {
    constexpr size_t kLine = 64 / sizeof(float);
    if (i >= size()) return;
    const float* x = sequence_.x[tile_[i]];
    const float* pos = sequence_.pos.first ? sequence_.pos[tile_[i]] : x;
    for (size_t j = 0; j < sequence_.width; j += kLine) {
      __builtin_prefetch(x + j);
      __builtin_prefetch(pos + j);
    }
  }

  const Sequence& sequence_;
  TokenTile tile_;
  const Norm* norm_;
  Rows<float> staging_;
  mutable size_t staged_first_ = 0, staged_end_ = 0;  // the normalized rows that it holds
  Worker& worker_;
};

}  // namespace enc8::detail
