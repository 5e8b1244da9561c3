#pragma once

// What a stem adds to each token to tell its place: a row of a table, a sinusoid, or nothing.

#include <cstddef>

#include "nn/load.h"

namespace enc8::detail {

class AddedPositions {
 public:
  AddedPositions() = default;
  // At most one of `table` and `sinusoid` may be there.
  AddedPositions(Loader& load, const Vector<float>* table, const Vector<float>* sinusoid, size_t width);

  // Zero without a table.
  size_t count() const { return count_; }

  // Null if nothing is added. A sinusoid is written to `spare`, which has the model's width.
  const float* row(size_t position, float* spare) const;

 private:
  Rows<const float> table_;
  const float* frequencies_ = nullptr;
  size_t width_ = 0;
  size_t count_ = 0;
};

// For a model without a table of positions. Zero for no limit.
inline size_t load_token_limit(Loader& load, size_t stored) {
  return stored == 0 ? 0 : load.size(stored, Limits::kMaxTokens, "the number of positions");
}

}  // namespace enc8::detail
