#pragma once

#include <catch_amalgamated.hpp>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <string_view>

#include "io/error.h"
#include "support/word_path.h"

namespace enc8::testing {

// A temporary folder that is removed with all it holds. Its name fits none of Windows' code pages.
class Scratch {
 public:
  Scratch() { REQUIRE(create_directory(path_)); }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const WordPath& path() const { return path_; }
  WordPath operator/(const std::string& name) const { return path_ / name; }
  ptrdiff_t entries() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

  WordPath write(const std::string& name, std::string_view contents) const {
    std::ofstream(std::filesystem::path(path_ / name), std::ios::binary) << contents;
    return path_ / name;
  }

 private:
  WordPath path_ =
      std::filesystem::temp_directory_path() / ("enc8-é-ж-猫-🐈-" + std::to_string(std::random_device()()));
};

// Skips the rest of the test where the library makes no symbolic links, as MinGW's does not.
inline void make_link(const std::filesystem::path& target, const std::filesystem::path& link) {
  std::error_code error;
  create_symlink(target, link, error);
  if (error == std::errc::not_supported || error == std::errc::function_not_supported)
    SKIP("no symbolic links");
  REQUIRE(!error);
}

inline std::string contents_of(const std::filesystem::path& path) {
  std::ifstream stream(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

inline std::string repeat(std::string_view text, size_t count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

}  // namespace enc8::testing

// The expression throws an Error whose message contains `text`.
#define CHECK_REFUSED(expression, text)                \
  CHECK_THROWS_MATCHES(expression, enc8::tools::Error, \
                       Catch::Matchers::MessageMatches(Catch::Matchers::ContainsSubstring(text)))
