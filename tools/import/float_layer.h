#pragma once

#include <optional>
#include <vector>

#include "import/weights.h"

namespace enc8::tools {

// A sublayer owns the norm that comes before or after it.
struct FloatAttention {
  Affine query, key, value, out;
  Affine norm;  // need not be present in a pre-norm layer

  // For rotary positions: in each head of queries and keys, the channels i and i + head size / 2 turn by this
  // many radians for each position.
  std::vector<double> frequencies = {};
  size_t window = 0;  // if not 0, a query sees only the keys that are at most this far away
};

// down(activation(up(x))); or, if there is a gate, down(activation(gate(x)) * up(x)).
struct FloatFeedForward {
  Affine up, down, norm;
  Affine gate = {};
};

struct FloatLayer {
  FloatAttention attention;
  FloatFeedForward feed_forward;
  std::optional<FloatAttention> cross_attention;  // a decoder's, which comes between the other two
};

}  // namespace enc8::tools
