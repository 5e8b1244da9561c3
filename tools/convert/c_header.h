#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "io/output_file.h"

namespace enc8::tools {

// A C identifier made from a header's file name: "my-model.h" gives "my_model_enc8".
std::string array_name(const std::filesystem::path& header);

// Writes a header for C99 and C++ that defines `name`, an aligned array of the bytes, and `name`_size.
void write_c_header(std::span<const std::byte> bytes, const std::string& name, OutputFile& out);

}  // namespace enc8::tools
