#pragma once

// Inputs that the converter makes up, the same on every machine: a few texts, pictures or sounds.

#include <vector>

#include "import/float_model.h"
#include "model_generated.h"

namespace enc8::tools {

// For each of some short sequences, the rows that enter the first layer: about 300 in all, whatever the
// model's size. There are none for a model of features, which could mean anything. `tokenizer` may be null.
std::vector<Matrix> synthetic_inputs(const FloatModel& model, const schema::Tokenizer* tokenizer);

}  // namespace enc8::tools
