#include "io/json_value.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "io/error.h"
#include "io/escape.h"
#include "io/names.h"

namespace enc8::tools {

struct JsonValue::File {
  File(nlohmann::json value, std::string file) : contents(std::move(value)), name(std::move(file)) {}

  nlohmann::json contents;
  std::string name;
  std::set<const nlohmann::json*> asked_for;
};

JsonValue::JsonValue(nlohmann::json contents, std::string file)
    : file_(std::make_shared<File>(std::move(contents), std::move(file))), value_(&file_->contents) {}

JsonValue JsonValue::child(const nlohmann::json& value, const std::string& step) const {
  constexpr size_t kShown = 200;
  JsonValue inside = *this;
  inside.value_ = &value;
  inside.path_ += (path_.empty() || step.starts_with('[') ? "" : ".") + printable(step.substr(0, kShown));
  return inside;
}

JsonValue::operator bool() const { return !value_->is_null(); }

std::string JsonValue::name() const { return path_.empty() ? file_->name : file_->name + ": " + path_; }

JsonValue JsonValue::operator[](const std::string& key) const {
  static const nlohmann::json absent;
  expect(!*this || is_object(), "an object");
  const nlohmann::json& member = value_->contains(key) ? value_->at(key) : absent;
  file_->asked_for.insert(&member);
  return child(member, key);
}

bool JsonValue::is_list() const { return value_->is_array(); }
bool JsonValue::is_object() const { return value_->is_object(); }
bool JsonValue::equals(std::string_view json_text) const {
  return *value_ == nlohmann::json::parse(json_text);
}

bool JsonValue::flag(bool if_absent) const {
  if (!*this) return if_absent;
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double JsonValue::number() const {
  expect(value_->is_number() && !std::isnan(value_->get<double>()), "a number");
  return value_->get<double>();
}

uint32_t JsonValue::count() const {
  const double value = value_->is_number() ? value_->get<double>() : -1;
  expect(value >= 0 && value <= INT32_MAX && value == std::floor(value), "a whole number from 0 to 2^31 - 1");
  return static_cast<uint32_t>(value);
}

const std::string& JsonValue::text() const {
  expect(value_->is_string(), "a string");
  return value_->get_ref<const std::string&>();
}

std::vector<JsonValue> JsonValue::elements() const {
  expect(!*this || is_list(), "a list");
  std::vector<JsonValue> elements;
  for (const nlohmann::json& element : *value_)
    elements.push_back(child(element, "[" + std::to_string(elements.size()) + "]"));
  return elements;
}

std::map<std::string, JsonValue> JsonValue::members() const {
  expect(!*this || is_object(), "an object");
  std::map<std::string, JsonValue> members;
  for (const auto& member : value_->items())
    members.emplace(member.key(), child(member.value(), member.key()));
  return members;
}

std::map<std::string, JsonValue> JsonValue::unread(std::string_view harmless) const {
  std::map<std::string, JsonValue> others = members();
  std::erase_if(others, [&](const auto& member) {
    const nlohmann::json& value = member.second.json();
    return value.empty() || file_->asked_for.contains(&value) || matches(member.first, harmless);
  });
  return others;
}

std::string JsonValue::statement() const {
  constexpr size_t kShown = 120;
  if (!*this) return file_->name + " has no " + path_;
  return file_->name + " sets " + path_ + " to " + value_->dump(-1, ' ', true).substr(0, kShown);
}

void JsonValue::refuse(std::string_view why) const { throw Error(statement(), ", ", why); }

void JsonValue::require_if_present(std::string_view json_text, std::string_view why) const {
  if (*this && !equals(json_text)) refuse(why);
}

void JsonValue::expect(bool satisfied, const char* kind) const {
  if (!satisfied) throw Error(name(), " must be ", kind);
}

}  // namespace enc8::tools
