#pragma once

#include <filesystem>
#include <string>

// The path of a file or folder in tests/data.
std::string data_path(const std::filesystem::path& name);
