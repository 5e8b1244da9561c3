#include "convert/c_header.h"

#include <algorithm>
#include <cctype>

namespace enc8::tools {

// The suffix keeps it from being a keyword or a name of the C library.
std::string array_name(const std::filesystem::path& header) {
  std::string name = header.stem().string();
  std::ranges::replace_if(
      name, [](unsigned char c) { return !std::isalnum(c); }, '_');
  return (name.empty() || !std::isalpha(static_cast<unsigned char>(name[0])) ? "model_" : "") + name +
         "_enc8";
}

// Compilers read a string literal some twenty times faster than a list of numbers, and in far less memory.
void write_c_header(std::span<const std::byte> bytes, const std::string& name, OutputFile& out) {
  constexpr size_t kBytesPerLine = 32;
  out.write(
      "/* An enc8 model, written by `enc8 convert`. Include it in one source file. */\n"
      "#pragma once\n\n#include <stddef.h>\n\n"
      "#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n\n");
  out.write("/* One less than the array's own size, which counts a final NUL. */\n");
  out.write("static const size_t " + name +
            "_size __attribute__((unused)) = " + std::to_string(bytes.size()) + ";\n");
  out.write("static const unsigned char " + name + "[] __attribute__((aligned(64))) =\n");
  for (size_t first = 0; first < bytes.size(); first += kBytesPerLine) {
    std::string line = "\"";
    for (const std::byte byte : bytes.subspan(first, std::min(kBytesPerLine, bytes.size() - first))) {
      const auto digit = [&](int shift) {
        return static_cast<char>('0' + (std::to_integer<int>(byte) >> shift & 7));
      };
      line += {'\\', digit(6), digit(3), digit(0)};
    }
    out.write(line + "\"\n");
  }
  out.write(";\n\n#pragma GCC diagnostic pop\n");
}

}  // namespace enc8::tools
