#pragma once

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
    (text << ... << parts);
    return text.str();
  }
};

}  // namespace enc8::tools
