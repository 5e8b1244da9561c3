#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "checkpoint/stored_tensor.h"

namespace enc8::tools {

// The tensors of a safetensors or torch file, of a sharded index, or of a Hugging Face folder.
struct Checkpoint {
  static Checkpoint open(const std::filesystem::path& path);

  // By their names in the file. In a torch file, the keys of nested dictionaries are joined with dots.
  std::map<std::string, StoredTensor> tensors;
  // The numbers, flags and strings of a torch file's `args`, or an empty object.
  nlohmann::json arguments = nlohmann::json::object();
  // Where config.json and the tokenizer's files would be.
  std::filesystem::path folder;
  // Every file that was read.
  std::vector<std::filesystem::path> files;
};

}  // namespace enc8::tools
