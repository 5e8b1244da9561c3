#pragma once

// The encoder in plain FP32, straight from the checkpoint's weights. It shares no arithmetic with the
// library.

#include <vector>

#include "enc8/encoder.h"
#include "source/source_model.h"

namespace enc8::tools {

// Hidden states, shaped as Session::run writes them.
struct ReferenceStates {
  std::vector<std::vector<float>> after_layer;  // [0] is what enters the first layer
  std::vector<float> output;                    // after the final norm
  std::vector<bool> padding;                    // for each row of those
};

// `inputs` are ones that Session::run accepts. Padded rows are computed, whatever they ask.
ReferenceStates run_reference(const SourceModel& model, const Inputs& inputs);

}  // namespace enc8::tools
