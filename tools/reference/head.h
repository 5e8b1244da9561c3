#pragma once

#include "import/float_model.h"

namespace enc8::tools {

// `tokens` has the last hidden state of one sample, without its padding.
Matrix run_head(const FloatModel& model, const Matrix& tokens);

}  // namespace enc8::tools
