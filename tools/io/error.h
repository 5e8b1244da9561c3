#pragma once

#include <filesystem>
#include <sstream>
#include <stdexcept>

namespace enc8::tools {

// A refusal: the program prints the message and exits with 1. Paths are streamed in quotes.
class Error : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Error(const Parts&... parts) : std::runtime_error(join(parts...)) {}

 private:
  template <class... Parts>
  static std::string join(const Parts&... parts) {
    std::ostringstream text;
    (put(text, parts), ...);
    return text.str();
  }

  static void put(std::ostream& text, const auto& part) { text << part; }
  // A path's own operator would double each of Windows' backslashes.
  static void put(std::ostream& text, const std::filesystem::path& path) {
    text << '"' << path.string() << '"';
  }
};

}  // namespace enc8::tools
