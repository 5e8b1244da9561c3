#include "vocabulary/folder.h"

#include "io/json.h"
#include "io/text_file.h"

namespace enc8::tools::wordpiece {

Setting Setting::operator[](const std::string& key) const {
  static const nlohmann::json absent;
  expect(!*this || value_->is_object(), "an object");
  return {value_->contains(key) ? value_->at(key) : absent, file_, path_.empty() ? key : path_ + "." + key};
}

bool Setting::flag(bool if_absent) const {
  if (!*this) return if_absent;
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double Setting::number() const {
  expect(value_->is_number(), "a number");
  return value_->get<double>();
}

uint32_t Setting::count() const {
  expect(value_->is_number_unsigned() && value_->get<uint64_t>() <= INT32_MAX,
         "a whole number from 0 to 2^31 - 1");
  return value_->get<uint32_t>();
}

const std::string& Setting::text() const {
  expect(value_->is_string(), "a string");
  return value_->get_ref<const std::string&>();
}

std::vector<Setting> Setting::elements() const {
  expect(!*this || value_->is_array(), "a list");
  std::vector<Setting> elements;
  for (const nlohmann::json& element : *value_) {
    elements.emplace_back(element, file_, path_ + "[" + std::to_string(elements.size()) + "]");
  }
  return elements;
}

std::map<std::string, Setting> Setting::members() const {
  expect(!*this || value_->is_object(), "an object");
  std::map<std::string, Setting> members;
  for (const auto& member : value_->items()) members.emplace(member.key(), (*this)[member.key()]);
  return members;
}

void Setting::refuse() const {
  if (value_->is_structured()) throw Unsupported(name(), " is not supported");
  throw Unsupported(name(), " is ", value_->dump(), ", which is not supported");
}

void Setting::expect(bool satisfied, const char* kind) const {
  if (!satisfied) throw Error(name(), " must be ", kind);
}

Setting Folder::json(const std::string& file) {
  const auto [entry, is_new] = parsed_.try_emplace(file);
  if (is_new && has(file)) entry->second = read_json(files_read_.emplace_back(path_ / file));
  return {entry->second, file};
}

std::vector<std::string> Folder::lines(const std::string& file) {
  const TextFile text(files_read_.emplace_back(path_ / file));
  return {text.lines().begin(), text.lines().end()};
}

}  // namespace enc8::tools::wordpiece
