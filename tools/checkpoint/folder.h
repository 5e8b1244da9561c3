#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "io/json_value.h"

namespace enc8::tools {

// The files beside a checkpoint's weights, each read when it is first asked for.
class Folder {
 public:
  explicit Folder(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }

  // A dangling link counts: it is a file that is broken, and reading it says so.
  bool has(const std::filesystem::path& file) const;

  // Absent if there is no such file.
  JsonValue json(const std::filesystem::path& file);
  // Of a vocabulary, within the limits of one in JSON. A line's number is an id, so as in the tokenizers
  // library only LF ends a line.
  std::vector<std::string> lines(const std::filesystem::path& file);

  const std::vector<std::filesystem::path>& files_read() const { return files_read_; }

 private:
  std::filesystem::path path_;
  std::map<std::filesystem::path, JsonValue> parsed_;
  std::vector<std::filesystem::path> files_read_;
};

// The relative path that a setting holds. Throws if it leads out of its folder.
std::filesystem::path inner_path(const JsonValue& setting);

}  // namespace enc8::tools
