#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace enc8::tools {

// The lines of a UTF-8 file or pipe. Another encoding is an error.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);
  TextFile(TextFile&&) = default;
  TextFile& operator=(TextFile&&) = default;

  // Without their endings or a byte-order mark, and valid while this object lives. Empty lines are kept.
  const std::vector<std::string_view>& lines() const { return lines_; }

 private:
  std::vector<char> text_;
  std::vector<std::string_view> lines_;
};

}  // namespace enc8::tools
