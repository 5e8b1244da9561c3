#pragma once

#include <optional>

#include "import/weights.h"

namespace enc8::tools {

// A sublayer owns the norm that comes before or after it.
struct FloatAttention {
  Affine query, key, value, out, norm;
};

struct FloatFeedForward {
  Affine up, down, norm;
};

struct FloatLayer {
  FloatAttention attention;
  FloatFeedForward feed_forward;
  std::optional<FloatAttention> cross_attention;  // a decoder's, which comes between the other two
};

}  // namespace enc8::tools
