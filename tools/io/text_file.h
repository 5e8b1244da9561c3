#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace enc8::tools {

// The lines of a UTF-8 file or pipe. LF, CR LF and CR each end a line. Anything that is not UTF-8 text is an
// error.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);
  // Reads what is left of `stream`. Messages call it `name`.
  TextFile(std::FILE* stream, std::string name);
  TextFile(TextFile&&) = default;
  TextFile& operator=(TextFile&&) = default;

  const std::string& name() const { return name_; }

  // Without their endings or a byte-order mark, and valid while this object lives. Empty lines are kept.
  const std::vector<std::string_view>& lines() const { return lines_; }

 private:
  std::string name_;
  std::vector<char> text_;
  std::vector<std::string_view> lines_;
};

}  // namespace enc8::tools
