#pragma once

#include <nlohmann/json.hpp>

#include "enc8/model.h"

namespace enc8::tools {

// A model's settings, as `enc8 inspect` shows them.
nlohmann::ordered_json describe(const Model& model);

}  // namespace enc8::tools
