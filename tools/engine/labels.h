#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "enc8/encoder.h"

namespace enc8::tools {

struct ScoredLabel {
  size_t label = 0;
  float score = 0;
};

// What a classifier says of one sample.
struct Verdict {
  ScoredLabel best;
  std::vector<ScoredLabel> labels;  // best first; under a sigmoid, there may be none
};

// Lists the `top` best labels, or with 0 those that hold.
Verdict judge(const Encoder& encoder, std::span<const float> logits, size_t top);

}  // namespace enc8::tools
