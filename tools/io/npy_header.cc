#include "io/npy_header.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <set>
#include <string_view>

#include "io/error.h"
#include "io/escape.h"
#include "io/limits.h"

namespace enc8::tools {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

// Parses the Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class LiteralParser {
 public:
  LiteralParser(std::string_view text, const std::string& name) : rest_(text), name_(name) {}

  NpyHeader header() {
    NpyHeader result;
    std::set<std::string_view> missing = {"descr", "fortran_order", "shape"};
    sequence("{", "}", [&] {
      const std::string_view key = string();
      if (missing.erase(key) == 0) fail("the key " + quote(key) + " is unexpected");
      expect(":");
      if (key == "descr") {
        if (accept("[")) throw Error(name_, " is a structured array; save one field of it");
        result.descr = string();
      } else if (key == "fortran_order") {
        result.fortran_order = accept("True");
        if (!result.fortran_order) expect("False");
      } else {
        sequence("(", ")", [&] {
          if (result.shape.size() == kMaxRank) throw Error(name_, " has more than ", kMaxRank, " dimensions");
          result.shape.push_back(dimension());
        });
      }
    });
    if (!missing.empty()) fail("the key " + quote(*missing.begin()) + " is missing");
    return result;
  }

 private:
  template <class Item>
  void sequence(std::string_view open, std::string_view close, Item item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const bool double_quoted = accept("\"");
    if (!double_quoted) expect("'");
    const size_t end = rest_.find(double_quoted ? '"' : '\'');
    if (end == std::string_view::npos) fail("a string does not end");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  size_t dimension() {
    skip_space();
    size_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) fail("a dimension is not a size");
    rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
    accept("L");  // Python 2's long
    return value;
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(quote(token) + " is missing");
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(name_, " has a damaged header: ", cause);
  }

  std::string_view rest_;
  const std::string& name_;
};

}  // namespace

NpyHeader NpyHeader::read(ByteReader& file) {
  const std::string_view start = as_text(file.rest());
  if (start.starts_with("PK")) {
    throw Error(file.name(), " is an .npz or other zip archive; save one array with numpy.save");
  }
  if (!start.starts_with(kMagic)) throw Error(file.name(), " is not an .npy file, as numpy.save writes");

  file.take(kMagic.size());
  const int major = file.read<uint8_t>();
  const int minor = file.read<uint8_t>();
  if (major < 1 || major > 3 || minor != 0) {
    throw Error(file.name(), " has .npy version ", major, ".", minor, "; enc8 reads 1.0, 2.0 and 3.0");
  }
  const uint32_t size = major == 1 ? file.read<uint16_t>() : file.read<uint32_t>();
  return LiteralParser(as_text(file.take(size)), file.name()).header();
}

std::string NpyHeader::encode() const {
  std::string text = "{'descr': '" + descr + "', 'fortran_order': " + (fortran_order ? "True" : "False");
  text += ", 'shape': (";
  for (size_t i = 0; i < shape.size(); ++i) text.append(i > 0 ? ", " : "").append(std::to_string(shape[i]));
  text += shape.size() == 1 ? ",), }" : "), }";

  constexpr size_t kAlignment = 64;
  constexpr size_t kPrefix = kMagic.size() + 4;  // with the version and the text's size
  text.append(kAlignment - 1 - (kPrefix + text.size()) % kAlignment, ' ').push_back('\n');
  const std::string version_and_size = {1, 0, static_cast<char>(text.size()),
                                        static_cast<char>(text.size() >> 8)};
  return std::string(kMagic) + version_and_size + text;
}

}  // namespace enc8::tools
