#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace enc8::tools {

// JSON as Python writes it, within the limits of io/limits.h. An integer beyond 64 bits becomes a float.
// Infinity, -Infinity and NaN, which are not JSON, become the floats of those names. Messages call the text
// `name`.
nlohmann::json parse_json(std::string_view text, const std::string& name);
nlohmann::json read_json(const std::filesystem::path& path);

}  // namespace enc8::tools
