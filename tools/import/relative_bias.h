#pragma once

#include "import/reading.h"

namespace enc8::tools {

// T5's buckets. Half of them are for later keys. Of each half, the first half have one distance each, and the
// others share those up to `max_distance` on a logarithmic scale.
struct Buckets {
  size_t count = 32;
  size_t max_distance = 128;
};

// Gives the model the bias for each distance. `table` has a row for each bucket, and a column for each head.
void use_relative_bias(Reading& reading, const Weights& table, const Buckets& buckets);

}  // namespace enc8::tools
