#pragma once

#include <vector>

#include "import/float_model.h"

namespace enc8::tools {

// `states` is the last hidden state of one sample, and `tokens` lists its rows that are not padding. The
// first `prompt` of those are a prompt's. The result has one row, or one for each row of `states` if the head
// does not pool; those of padding are zeros.
Matrix run_head(const FloatModel& model, const Matrix& states, const std::vector<size_t>& tokens,
                size_t prompt);

}  // namespace enc8::tools
