#pragma once

#include <filesystem>
#include <string>

namespace enc8::testing {

// A path that can stand as a word of a command. Only on POSIX does the standard one convert to a std::string.
struct WordPath : std::filesystem::path {
  WordPath(const std::filesystem::path& other) : path(other) {}

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  operator std::string() const { return string(); }
  WordPath operator/(const std::filesystem::path& name) const { return path(*this) /= name; }
};

}  // namespace enc8::testing
