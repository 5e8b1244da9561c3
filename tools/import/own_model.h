#pragma once

// A user's own model: nn.TransformerEncoder, with the parts around it that OwnModelFlags name. Its code is
// unknown, so each tensor must have a place, and what may hide in forward() is refused where the checkpoint
// hints at it.

#include "import/reading.h"

namespace enc8::tools {

// Comes after the stack.
void read_own_model(Reading& reading);

}  // namespace enc8::tools
