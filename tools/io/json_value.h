#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace enc8::tools {

// A place in a file of settings, which may hold nothing. It knows its name, so every message says where to
// look, and reading it as the wrong type throws Error. The file remembers which keys were asked for, so that
// the others can be accounted for. Copies share the file and keep it alive.
class JsonValue {
 public:
  // The whole of a file.
  JsonValue(nlohmann::json contents, std::string file);

  // False if it is absent or null.
  explicit operator bool() const;
  const nlohmann::json& json() const { return *value_; }
  // Such as "config.json: id2label.0".
  std::string name() const;

  JsonValue operator[](const std::string& key) const;
  JsonValue otherwise(const JsonValue& fallback) const { return *this ? *this : fallback; }

  bool is_list() const;
  bool is_object() const;
  bool equals(std::string_view json_text) const;

  bool flag(bool if_absent) const;
  double number() const;
  uint32_t count() const;
  const std::string& text() const;
  // Both are empty if it is absent.
  std::vector<JsonValue> elements() const;
  std::map<std::string, JsonValue> members() const;

  // The members that operator[] was never asked for, apart from those whose keys match `harmless` and those
  // that are null or empty.
  std::map<std::string, JsonValue> unread(std::string_view harmless = "") const;

  // Such as `config.json sets hidden_act to "silu"`.
  std::string statement() const;
  // Throws Error: the statement, a comma and `why`.
  [[noreturn]] void refuse(std::string_view why) const;
  // Refuses any value but the one given.
  void require_if_present(std::string_view json_text, std::string_view why) const;

 private:
  struct File;

  JsonValue child(const nlohmann::json& value, const std::string& step) const;
  void expect(bool satisfied, const char* kind) const;

  std::shared_ptr<File> file_;
  const nlohmann::json* value_;
  std::string path_;
};

}  // namespace enc8::tools
