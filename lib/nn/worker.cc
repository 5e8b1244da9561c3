#include "nn/worker.h"

namespace enc8::detail {

// Threads that record one row at once all store the same step.
void Worker::record_overflows(TokenTile tile, const Sequence& sequence, Step step) {
  if (!any_overflowed()) return;
  for (size_t i = 0; i < tile.size(); ++i) {
    Step* earliest = sequence.overflows[tile[i]];
    if (overflowed[i] && step < __atomic_load_n(earliest, __ATOMIC_RELAXED))
      __atomic_store_n(earliest, step, __ATOMIC_RELAXED);
  }
  overflowed = {};
}

}  // namespace enc8::detail
