#pragma once

#include <string>
#include <string_view>

#include "import/reading.h"

namespace enc8::tools {

// Reads the detector's stem and blocks, from one of `modules` under the prefix `backbone`. Returns the prefix
// of the ResNet's tensors; those that it leaves there are harmless.
std::string read_resnet(Reading& reading, const std::string& backbone, std::string_view modules,
                        FloatDetector& detector);

}  // namespace enc8::tools
