#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <vector>

namespace enc8::tools {

// A tensor that is still in its file. It keeps the file mapped.
class StoredTensor {
 public:
  const std::vector<size_t>& shape() const;

  // Reads `out.size()` values as floats, from the `first` on in row-major order, and releases the pages that
  // it touched. Throws, naming the tensor, if its type is not a float type or a value is not finite.
  void read(size_t first, std::span<float> out) const;
};

// The tensors of a safetensors or torch file, of a sharded index, or of a Hugging Face folder.
struct Checkpoint {
  static Checkpoint open(const std::filesystem::path& path);

  // By their names in the file. In a torch file, the keys of nested dictionaries are joined with dots.
  std::map<std::string, StoredTensor> tensors;
  // The numbers, flags and strings of a torch file's `args`, or an empty object.
  nlohmann::json arguments;
  // Where config.json and the tokenizer's files would be.
  std::filesystem::path folder;
  // Every file that was read.
  std::vector<std::filesystem::path> files;
};

}  // namespace enc8::tools
