#pragma once

#include <cstdint>
#include <random>
#include <string>

namespace enc8::tools {

// A file's name that no other process will choose.
inline std::string temporary_name() {
  std::random_device random;
  return ".enc8-" + std::to_string(std::uniform_int_distribution<uint64_t>()(random)) + ".tmp";
}

}  // namespace enc8::tools
