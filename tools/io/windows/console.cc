#include "io/windows/console.h"

#include "io/escape.h"
#include "io/windows/handle.h"

namespace enc8::tools {

// Not _isatty, which also holds for NUL.
bool is_console(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) != 0;
}

std::string read_console(std::FILE* stream, size_t most) {
  constexpr wchar_t kControlZ = 0x1a;
  std::wstring line(most / 3, L'\0');
  DWORD length = 0;
  ReadConsoleW(handle_of(stream), line.data(), static_cast<DWORD>(line.size()), &length, nullptr);
  line.resize(length);
  return line.starts_with(kControlZ) ? "" : to_utf8(line);
}

ConsoleOutput::ConsoleOutput(std::ostream& stream, std::FILE* file)
    : stream_(stream), file_(file), original_(stream.rdbuf()) {
  if (is_console(file)) stream.rdbuf(this);
}

ConsoleOutput::~ConsoleOutput() {
  stream_.flush();
  stream_.rdbuf(original_);
}

ConsoleOutput::int_type ConsoleOutput::overflow(int_type byte) {
  if (byte == traits_type::eof()) return 0;
  pending_ += traits_type::to_char_type(byte);
  return byte == '\n' && sync() != 0 ? traits_type::eof() : byte;
}

int ConsoleOutput::sync() {
  // The first bytes of a character wait for its last.
  const size_t valid = valid_utf8_length(pending_);
  const size_t ready = pending_.size() - valid < 4 ? valid : pending_.size();
  const std::wstring text = to_utf16(std::string_view(pending_).substr(0, ready));
  pending_.erase(0, ready);
  DWORD written = 0;
  return text.empty() || WriteConsoleW(handle_of(file_), text.data(), static_cast<DWORD>(text.size()),
                                       &written, nullptr)
             ? 0
             : -1;
}

}  // namespace enc8::tools
