#pragma once

#include <cstddef>

#include "nn/sequence.h"
#include "nn/worker.h"

namespace enc8::detail {

// What attention or a feed-forward block reads: a tile's rows of the residual stream, normalized first in a
// pre-norm layer. A row is made when it is asked for, so that it is still in the nearest cache when it is
// used. It is valid until the next is asked for.
class SublayerInput {
 public:
  // `norm` may be null. `staging` is one padded row.
  SublayerInput(const Sequence& sequence, TokenTile tile, const Norm* norm, float* staging, Worker& worker)
      : sequence_(sequence), tile_(tile), norm_(norm), staging_(staging), worker_(worker) {}

  TokenTile tile() const { return tile_; }
  size_t size() const { return tile_.size(); }

  // x
  const float* row(size_t i) const {
    const float* x = sequence_.x[tile_[i]];
    if (!norm_) return x;
    worker_.expect_finite(i, worker_.kernels.rows->normalize(x, nullptr, *norm_, sequence_.width, staging_));
    return staging_;
  }

  // x + pos
  const float* row_with_position(size_t i) const {
    prefetch(i + 2);
    if (!sequence_.pos.first) return row(i);
    worker_.kernels.rows->add(row(i), sequence_.pos[tile_[i]], sequence_.width, staging_);
    return staging_;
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
  float* staging_;
  Worker& worker_;
};

}  // namespace enc8::detail
