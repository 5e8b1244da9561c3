#include "io/names.h"

#include <algorithm>

namespace enc8::tools {
namespace {

template <class Predicate>
bool any_entry(std::string_view list, Predicate predicate) {
  for (size_t start = 0, end = 0; start < list.size(); start = end + 1) {
    end = std::min(list.find('|', start), list.size());
    if (end > start && predicate(list.substr(start, end - start))) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> alternatives(std::string_view names) {
  std::vector<std::string> entries;
  any_entry(names, [&](std::string_view entry) {
    entries.emplace_back(entry);
    return false;
  });
  return entries;
}

bool matches(std::string_view name, std::string_view patterns) {
  return any_entry(patterns, [name](std::string_view pattern) {
    const bool any_start = pattern.starts_with('*');
    if (any_start) pattern.remove_prefix(1);
    const bool any_end = pattern.ends_with('*');
    if (any_end) pattern.remove_suffix(1);
    if (any_start) return any_end ? name.find(pattern) != std::string_view::npos : name.ends_with(pattern);
    return any_end ? name.starts_with(pattern) : name == pattern;
  });
}

}  // namespace enc8::tools
