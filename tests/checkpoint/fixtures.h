#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "checkpoint/formats.h"
#include "io/scratch.h"
#include "support/data.h"

namespace enc8::testing {

inline const std::filesystem::path kCheckpoints = data_path("checkpoints");

inline tools::Checkpoint open_fixture(const std::string& name) {
  return tools::Checkpoint::open(kCheckpoints / name);
}

// `file` must outlive any reading of the tensors.
inline tools::Checkpoint parse_checkpoint(std::string_view file) {
  return tools::read_weights(std::make_shared<const tools::Source>(std::as_bytes(std::span(file)), "file"));
}

inline std::string safetensors_file(const std::string& header, size_t data_size) {
  const uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header +
         std::string(data_size, '\0');
}

}  // namespace enc8::testing
