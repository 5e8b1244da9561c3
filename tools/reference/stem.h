#pragma once

#include "enc8/encoder.h"
#include "import/float_model.h"

namespace enc8::tools {

// Each gives a row for each token of one sample. `tensor` is inputs.src or inputs.pos.
Matrix features_of(const Config& config, const Inputs& inputs, const Tensor<float>& tensor, size_t sample);
Matrix run_stem(const FloatModel& model, const Inputs& inputs, size_t sample);

}  // namespace enc8::tools
