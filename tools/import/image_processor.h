#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "image/resize.h"
#include "import/reading.h"

namespace enc8::tools {

// The image processor's settings. Absent if the checkpoint has none.
JsonValue image_processor_file(Reading& reading);

// Takes the settings that turn image files into the model's pixels. Without settings that enc8 can follow,
// the model still takes pixels as an array, and the report says why.
void use_image_preparation(Reading& reading, const nlohmann::json& settings, const std::string& origin);

// The same for those of transformers. `processor`, such as "DeiT", is the class that a file means if it names
// none. It is empty for ViT's.
void read_image_processor(Reading& reading, std::string_view processor);

// The size of the images that they make, if enc8 can follow them.
std::optional<detail::ImageSize> prepared_size(Reading& reading, std::string_view processor);

}  // namespace enc8::tools
