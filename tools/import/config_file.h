#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "io/error.h"

namespace enc8::tools {

// A JSON object of settings, whose errors name it and the key. A key set to null counts as absent.
class ConfigFile {
 public:
  ConfigFile(nlohmann::json object, std::string name);

  // Empty if there is no such file. Otherwise adds it to `files`.
  static ConfigFile read(const std::filesystem::path& folder, const std::string& name,
                         std::vector<std::filesystem::path>& files);

  const nlohmann::json& json() const { return object_; }
  std::string origin(std::string_view key) const { return name_ + ": " + std::string(key); }
  bool has(std::string_view key) const { return object_.contains(key) && !object_.at(key).is_null(); }

  template <class T>
  std::optional<T> get(std::string_view key) const {
    if (!has(key)) return std::nullopt;
    const nlohmann::json& value = object_.at(key);
    if constexpr (std::is_same_v<T,
                                 size_t>) {  // the library would round a fraction and wrap a negative number
      if (!value.is_number_integer() || value < 0 || value > INT32_MAX) refuse(key, "which is not a count");
    }
    try {
      return value.get<T>();
    } catch (const nlohmann::json::type_error&) {
      refuse(key, "which is of the wrong type");
    }
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view why) const;

 private:
  nlohmann::json object_;
  std::string name_;
};

}  // namespace enc8::tools
