#pragma once

#include <cstddef>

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

  const float* row(size_t i) const;                // x
  const float* row_with_position(size_t i) const;  // x + pos

 private:
  const Sequence& sequence_;
  TokenTile tile_;
  const Norm* norm_;
  Rows<float> staging_;
  mutable size_t staged_first_ = 0, staged_end_ = 0;  // the normalized rows that it holds
  Worker& worker_;
};

}  // namespace enc8::detail
