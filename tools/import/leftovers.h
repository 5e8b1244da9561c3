#pragma once

// Every tensor that an import has not taken is known to be harmless, or refused by name.

#include <string>

#include "import/reading.h"

namespace enc8::tools {

// For a module that enc8 computes: whatever else it holds means a computation that enc8 does not know.
void refuse_tensors_under(const Reading& reading, const std::string& prefix);

// Judges what lies beside the layers, and reports all that is skipped. Comes after the last tensor is taken.
void account_for_tensors(Reading& reading);

// Whether --prefix names the list of layers itself. The user then wants them without what is around them.
bool wants_layers_alone(const Reading& reading);

// The end of a refusal that this would lift.
std::string layers_alone_hint(const Reading& reading);

}  // namespace enc8::tools
