#include "engine/samples.h"

#include <algorithm>

#include "engine/engine.h"

namespace enc8::tools {

size_t Samples::batch_size(size_t threads) const {
  constexpr size_t kRowsPerThread = 1024;  // enough to keep each busy, and few enough to stay in cache
  return std::max<size_t>(std::min({kRowsPerThread * threads / tokens(), size(), Limits::kMaxBatch}), 1);
}

void require_of_batch(const Status& status, size_t first) {
  if (!status && first > 0) throw Error("counting from sample ", first, ": ", status.message());
  require(status);
}

}  // namespace enc8::tools
