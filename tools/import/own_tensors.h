#pragma once

// The tensors around the encoder of a user's own model.

#include <optional>
#include <string>

#include "import/reading.h"

namespace enc8::tools {

// The tensor that a flag's value means: a module's weight, a parameter or a buffer. The name may leave out
// the modules that also hold the encoder, such as the key of a training checkpoint.
std::string find_own_tensor(const Reading& reading, const char* flag, const std::string& name);

// A tensor as rows of the model's width, unless more than one of its other axes is longer than 1.
std::optional<Weights> own_rows(const Reading& reading, const std::string& name);

// The same, but takes it, or else refuses the flag.
Weights take_own_rows(Reading& reading, const char* flag, const std::string& name);

// Refuses a tensor that has not been taken, with the flag that would take it.
void refuse_own_leftovers(const Reading& reading);

}  // namespace enc8::tools
