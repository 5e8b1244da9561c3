#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "checkpoint/stored_tensor.h"

namespace enc8::tools {

// In the order that transformers tries them.
inline constexpr const char* kWeightFiles[] = {"model.safetensors", "model.safetensors.index.json",
                                               "pytorch_model.bin", "pytorch_model.bin.index.json"};

// The tensors of a safetensors or torch file, of a sharded index, or of a Hugging Face folder.
struct Checkpoint {
  static Checkpoint open(const std::filesystem::path& path);

  // By their names in the file. In a torch file, the keys of nested dictionaries are joined with dots.
  std::map<std::string, StoredTensor> tensors;
  // The numbers, flags and strings of the options that a training script saved in a torch file, or an empty
  // object.
  nlohmann::json arguments = nlohmann::json::object();
  // The key that they were saved under.
  std::string arguments_key = "args";
  // Every file that was read.
  std::vector<std::filesystem::path> files;
};

}  // namespace enc8::tools
