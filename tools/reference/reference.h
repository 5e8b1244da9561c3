#pragma once

// The encoder in plain FP32, straight from the checkpoint's weights. It shares no arithmetic with the
// library.

#include <vector>

#include "enc8/encoder.h"
#include "import/float_model.h"

namespace enc8::tools {

// Hidden states, shaped as Session::run writes them.
struct ReferenceStates {
  std::vector<std::vector<float>> after_layer;  // [0] is what enters the first layer
  std::vector<float> output;                    // after the final norm
  std::vector<bool> padding;                    // for each row of those
  // For each sample, its embedding, its logits or those of its tokens. Empty if the model has no head.
  std::vector<float> head;
};

// `inputs` are ones that Session::run accepts. Padded rows are computed, whatever they ask.
ReferenceStates run_reference(const FloatModel& model, const Inputs& inputs);

}  // namespace enc8::tools
