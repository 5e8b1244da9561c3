#pragma once

#include "import/reading.h"

namespace enc8::tools {

// The image processor's settings. Absent if the checkpoint has none.
JsonValue image_processor_file(Reading& reading);

// Finds the settings that turn image files into the model's pixels. Without settings that enc8 can follow,
// the model still takes pixels as an array, and the report says why.
void read_image_processor(Reading& reading);

}  // namespace enc8::tools
