#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "io/error.h"

namespace enc8::tools::wordpiece {

// The files are sound, but enc8 would not give the same ids. The model is converted without a tokenizer.
class Unsupported : public Error {
 public:
  using Error::Error;
};

// A place in a JSON file, which may hold nothing. It knows its name, so every message can say where to look.
// Reading it as the wrong type throws Error.
class Setting {
 public:
  Setting(const nlohmann::json& value, std::string file, std::string path = "")
      : value_(&value), file_(std::move(file)), path_(std::move(path)) {}

  // False if it is absent or null.
  explicit operator bool() const { return !value_->is_null(); }
  const nlohmann::json& json() const { return *value_; }
  std::string name() const { return path_.empty() ? file_ : path_ + " in " + file_; }

  Setting operator[](const std::string& key) const;
  Setting otherwise(const Setting& fallback) const { return *this ? *this : fallback; }

  bool flag(bool if_absent) const;
  double number() const;
  uint32_t count() const;
  const std::string& text() const;
  // Both are empty if it is absent.
  std::vector<Setting> elements() const;
  std::map<std::string, Setting> members() const;

  // Throws Unsupported, with its name and value.
  [[noreturn]] void refuse() const;

 private:
  void expect(bool satisfied, const char* kind) const;

  const nlohmann::json* value_;
  std::string file_;
  std::string path_;
};

// The files of a checkpoint, each read when it is first asked for.
class Folder {
 public:
  explicit Folder(std::filesystem::path path) : path_(std::move(path)) {}

  bool has(const std::string& file) const { return std::filesystem::exists(path_ / file); }

  // Absent if there is no such file. Valid while the folder lives.
  Setting json(const std::string& file);
  std::vector<std::string> lines(const std::string& file);

  const std::vector<std::filesystem::path>& files_read() const { return files_read_; }

 private:
  std::filesystem::path path_;
  std::map<std::string, nlohmann::json> parsed_;
  std::vector<std::filesystem::path> files_read_;
};

}  // namespace enc8::tools::wordpiece
