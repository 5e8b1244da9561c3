#include "io/text_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "io/error.h"
#include "io/escape.h"
#include "io/limits.h"

namespace enc8::tools {
namespace {

void check_size(const std::filesystem::path& path, uintmax_t size) {
  if (size > kMaxTextBytes) {
    throw Error(path, " is larger than the limit of ", kMaxTextBytes >> 20, " MiB; split it");
  }
}

std::vector<char> read_stream(const std::filesystem::path& path) {
  std::vector<char> text;
  std::error_code unknown;  // as a pipe's size is
  if (const uintmax_t size = std::filesystem::file_size(path, unknown); !unknown) {
    check_size(path, size);
    text.reserve(static_cast<size_t>(size));
  }

  std::ifstream stream(path, std::ios::binary);
  std::array<char, 1 << 16> block{};
  while (stream) {
    stream.read(block.data(), block.size());
    const auto size = static_cast<size_t>(stream.gcount());
    check_size(path, text.size() + size);
    text.insert(text.end(), block.data(), block.data() + size);
  }
  if (!stream.eof()) throw Error("cannot read ", path, ": ", std::strerror(errno));
  return text;
}

void check_encoding(const std::filesystem::path& path, size_t number, std::string_view line) {
  // Wide text without a byte-order mark can be valid UTF-8, but its line breaks leave zeros at a line's edge.
  const bool wide = line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff") || line.starts_with('\0') ||
                    line.ends_with('\0');
  if (wide) {
    throw Error(
        path, ", line ", number,
        ": this is UTF-16, UTF-32 or binary data, by its byte-order mark or zero bytes; save it as UTF-8");
  }

  const size_t valid = valid_utf8_length(line);
  if (valid < line.size()) {
    throw Error(path, ", line ", number, ": byte ", valid + 1, " (", printable(line.substr(valid, 1)),
                ") is not valid UTF-8; if the file is in Latin-1 or another encoding, save it as UTF-8");
  }
}

}  // namespace

TextFile::TextFile(const std::filesystem::path& path) : text_(read_stream(path)) {
  std::string_view rest(text_.data(), text_.size());
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());

  // A stray CR in an LF file stays in its line, so that results line up with what wc and paste count.
  const char ending = rest.find('\n') == std::string_view::npos ? '\r' : '\n';
  const size_t count =
      static_cast<size_t>(std::ranges::count(rest, ending)) + (rest.empty() || rest.back() == ending ? 0 : 1);
  if (count > kMaxTextLines)
    throw Error(path, " has more than the limit of ", kMaxTextLines, " lines; split it");

  lines_.reserve(count);
  while (!rest.empty()) {
    std::string_view line = rest.substr(0, rest.find(ending));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    while (line.ends_with('\r')) line.remove_suffix(1);
    check_encoding(path, lines_.size() + 1, line);
    lines_.push_back(line);
  }
}

}  // namespace enc8::tools
