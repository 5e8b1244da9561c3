#include "checkpoint/checkpoint.h"

#include <set>
#include <string_view>
#include <system_error>
#include <utility>

#include "checkpoint/formats.h"
#include "checkpoint/source.h"
#include "io/error.h"
#include "io/escape.h"
#include "io/json.h"
#include "io/limits.h"

namespace enc8::tools {
namespace {

namespace fs = std::filesystem;

fs::path find_weights(const fs::path& folder) {
  std::error_code ignored;
  for (const char* name : kWeightFiles) {
    // A dangling link counts, so that the error names it.
    if (fs::exists(fs::symlink_status(folder / name, ignored))) return folder / name;
  }

  const std::set<fs::path> extensions = {".safetensors", ".bin",  ".pt", ".pth",
                                         ".ckpt",        ".onnx", ".h5", ".msgpack"};
  std::set<std::string> candidates;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (extensions.contains(entry.path().extension())) candidates.insert(entry.path().filename().string());
  }
  std::string others;
  for (const std::string& name : candidates)
    others.append(others.empty() ? "; it has " : ", ").append(quote(name));
  throw Error(folder, " has no model.safetensors, pytorch_model.bin or index of shards", others,
              ". Name a safetensors or torch file, or the folder that has one");
}

bool is_json_object(Bytes file) {
  const std::string_view text = as_text(file).substr(0, kMaxNameBytes);
  const size_t start = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");  // with a byte-order mark's bytes
  return !is_safetensors(file) && start != std::string_view::npos && text[start] == '{';
}

// The name is judged, not where it leads: in Hugging Face's cache every file is a link out of its folder.
bool is_plain_file_name(std::string_view name) {
  using namespace std::string_view_literals;
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of("/\\\0"sv) == std::string_view::npos;
}

// Returns the names of each shard's tensors.
std::map<std::string, std::vector<std::string>> parse_index(const Source& index) {
  const nlohmann::json contents = parse_json(as_text(index.bytes), index.path);
  const auto weight_map = contents.find("weight_map");
  if (weight_map == contents.end() || !weight_map->is_object()) {
    throw Error(index.name,
                " is JSON, but not an index of shards: it has no weight_map. Name its folder instead");
  }
  if (weight_map->size() > kMaxTensors) {
    throw Error(index.name, " has more than the limit of ", kMaxTensors, " tensors");
  }

  std::map<std::string, std::vector<std::string>> shards;
  for (const auto& [tensor, shard] : weight_map->get_ref<const nlohmann::json::object_t&>()) {
    if (!shard.is_string()) throw Error(index.name, " gives no file for tensor ", quote(tensor));
    const auto& name = shard.get_ref<const std::string&>();
    if (!is_plain_file_name(name)) {
      throw Error(index.name, " names the shard ", quote(name), ", which is not a file in its own folder");
    }
    shards[name].push_back(tensor);
  }
  if (shards.size() > kMaxShards)
    throw Error(index.name, " has more than the limit of ", kMaxShards, " shards");
  return shards;
}

Checkpoint read_shards(const Source& index, const fs::path& folder) {
  Checkpoint checkpoint;
  for (const auto& [name, tensors] : parse_index(index)) {
    const fs::path path = folder / name;
    std::error_code ignored;
    if (!fs::exists(path, ignored))
      throw Error(index.name, " names the shard ", quote(name), ", which is missing");
    Checkpoint shard = read_weights(std::make_shared<const Source>(path));
    for (const std::string& tensor : tensors) {
      auto node = shard.tensors.extract(tensor);
      if (node.empty())
        throw Error(index.name, " puts tensor ", quote(tensor), " in ", quote(name), ", which lacks it");
      checkpoint.tensors.insert(std::move(node));
    }
    checkpoint.files.push_back(path);
  }
  return checkpoint;
}

}  // namespace

Checkpoint Checkpoint::open(const fs::path& path) {
  std::error_code ignored;  // opening the file reports the same fault
  const fs::path file = fs::is_directory(path, ignored) ? find_weights(path) : path;
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  const auto source = std::make_shared<const Source>(file);

  Checkpoint checkpoint = is_json_object(source->bytes) ? read_shards(*source, folder) : read_weights(source);
  if (checkpoint.tensors.empty()) throw Error(source->name, " has no tensors");
  checkpoint.files.insert(checkpoint.files.begin(), file);
  return checkpoint;
}

}  // namespace enc8::tools
