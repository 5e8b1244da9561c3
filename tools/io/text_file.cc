#include "io/text_file.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "io/error.h"
#include "io/escape.h"
#include "io/limits.h"
#include "io/system.h"

namespace enc8::tools {
namespace {

struct Close {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};

std::unique_ptr<std::FILE, Close> open_stream(const std::filesystem::path& path) {
  std::unique_ptr<std::FILE, Close> stream(open_for_reading(path));
  if (!stream) throw Error("cannot read ", path, ": ", std::strerror(errno));
  return stream;
}

void check_size(const std::string& name, uintmax_t size) {
  if (size > kMaxTextBytes) {
    throw Error(name, " is larger than the limit of ", kMaxTextBytes >> 20, " MiB; split it");
  }
}

std::vector<char> read_all(std::FILE* stream, const std::string& name) {
  std::vector<char> text;
  if (struct stat status{}; fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode)) {
    check_size(name, static_cast<uintmax_t>(status.st_size));
    text.reserve(static_cast<size_t>(status.st_size));
  }

  std::array<char, 1 << 16> block{};
  while (const size_t size = read_block(stream, block)) {
    check_size(name, text.size() + size);
    text.insert(text.end(), block.data(), block.data() + size);
  }
  if (std::ferror(stream) != 0) throw Error("cannot read ", name, ": ", std::strerror(errno));
  return text;
}

// Removes the first line of `text` with its ending, and returns it without.
std::string_view take_line(std::string_view& text) {
  const std::string_view line(text.begin(),
                              std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

}  // namespace

TextFile::TextFile(const std::filesystem::path& path)
    : TextFile(open_stream(path).get(), quote(path.string())) {}

TextFile::TextFile(std::FILE* stream, std::string name)
    : name_(std::move(name)), text_(read_all(stream, name_)) {
  std::string_view text(text_.data(), text_.size());
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());

  size_t count = 0;
  for (std::string_view rest = text; !rest.empty(); take_line(rest)) {
    if (++count > kMaxTextLines)
      throw Error(name_, " has more than the limit of ", kMaxTextLines, " lines; split it");
  }

  lines_.reserve(count);
  while (!text.empty()) {
    const std::string_view line = lines_.emplace_back(take_line(text));
    // A zero byte is valid UTF-8, but no text file holds one.
    if (const size_t valid = std::min(valid_utf8_length(line), line.find('\0')); valid < line.size()) {
      throw Error(name_, ", line ", lines_.size(), ": byte ", valid + 1, " (",
                  printable(line.substr(valid, 1)),
                  ") is not valid UTF-8 text; if the file has another encoding, save it as UTF-8");
    }
  }
}

}  // namespace enc8::tools
