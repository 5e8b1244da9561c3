#pragma once

// A console speaks UTF-16. Its bytes are in a code page that most text does not fit.

#include <cstdio>
#include <ostream>
#include <streambuf>
#include <string>

namespace enc8::tools {

bool is_console(std::FILE* stream);

// The next line that is typed, as UTF-8, or as much of it as surely fits `most` bytes. Empty after Ctrl-Z.
std::string read_console(std::FILE* stream, size_t most);

// While it lives, the UTF-8 that is written to `stream` is shown as such, if `file` is a console.
class ConsoleOutput : private std::streambuf {
 public:
  ConsoleOutput(std::ostream& stream, std::FILE* file);
  ~ConsoleOutput() override;
  ConsoleOutput(const ConsoleOutput&) = delete;
  ConsoleOutput& operator=(const ConsoleOutput&) = delete;

 private:
  int_type overflow(int_type byte) override;
  int sync() override;

  std::ostream& stream_;
  std::FILE* file_;
  std::streambuf* original_;
  std::string pending_;
};

}  // namespace enc8::tools
