#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "image/preparation.h"

namespace enc8::tools {

class JsonValue;
using detail::Preparation;

// Takes the contents of preprocessor_config.json, for Hugging Face's processors of ViT, DeiT and BiT, and
// refuses by name a key that is neither applied nor known to be harmless. Or takes timm's settings, under the
// key pretrained_cfg.
Preparation parse_preparation(const nlohmann::json& preprocessor_config);

// Returns (3, height, width) values. `name` is for messages.
std::vector<float> prepare_image(const Image& image, const Preparation& steps,
                                 const std::filesystem::path& name);

// The same for a file, which read_picture reads.
std::vector<float> load_prepared(const std::filesystem::path& image, const Preparation& steps);

// Refuses the keys of an image processor that were not read and may change the pixels. `harmless` are the
// processor's own keys that do not.
void refuse_unknown_image_steps(const JsonValue& settings, std::string_view harmless = "");

}  // namespace enc8::tools
