#include <array>
#include <cmath>
#include <limits>

#include "io/escape.h"
#include "io/json.h"
#include "io/limits.h"
#include "io/scratch.h"
#include "io/text_file.h"

namespace enc8::tools {
namespace {

using namespace std::string_literals;
using testing::repeat;
using testing::Scratch;
using Lines = std::vector<std::string>;

Lines lines_of(std::string_view contents) {
  const TextFile file(Scratch().write("text", contents));
  return {file.lines().begin(), file.lines().end()};
}

TEST_CASE("Text files give the same lines however they end them") {
  for (const char* text :
       {"a\n\né\n", "a\n\né", "a\r\n\r\né\r\n", "a\r\ré\r", "\ufeffa\r\n\né", "a\n\ré\r\n", "a\r\r\né"}) {
    CHECK(lines_of(text) == Lines{"a", "", "é"});
  }
  CHECK(lines_of("").empty());
  CHECK(lines_of("\n") == Lines{""});
  CHECK(lines_of("a\rb\nc\r\nd\r") == Lines{"a", "b", "c", "d"});
}

TEST_CASE("Another encoding is refused with its line") {
  CHECK_REFUSED(lines_of("fine\ncaf\xe9\n"), "line 2: byte 4 (\\xe9) is not valid UTF-8");
  CHECK_REFUSED(lines_of("\xed\xa0\x80"), "not valid UTF-8");  // a surrogate
  CHECK_REFUSED(lines_of("\xc0\xaf"), "not valid UTF-8");      // an overlong slash
  for (const std::string& text : {"\xff\xfex\0"s, "\xfe\xff\0x"s, "x\0y\0"s, "\0x\0y"s, "\0\0\xfe\xff"s}) {
    CHECK_REFUSED(lines_of(text), "save it as UTF-8");
  }
  CHECK_REFUSED(lines_of("\x30\x04\n\0\x31\x04"s), "line 2: byte 1 (\\x00)");  // Cyrillic in UTF-16
}

TEST_CASE("A folder or a missing file gives no text") {
  const Scratch folder;
  CHECK_REFUSED(TextFile(folder.path()), "Is a directory");
  CHECK_REFUSED(TextFile(folder / "absent"), "No such file");
}

TEST_CASE("Text past the limits is refused") {
  const Scratch folder;
  std::filesystem::resize_file(folder.write("large", ""), kMaxTextBytes + 1);
  CHECK_REFUSED(TextFile(folder / "large"), "larger than the limit");
  CHECK_REFUSED(lines_of(std::string(kMaxTextLines + 1, '\n')), "lines; split it");
}

TEST_CASE("Printable text cannot control a terminal") {
  CHECK(printable("naïve 猫 😀 \\n") == "naïve 猫 😀 \\n");
  CHECK(printable("\x1b[2J\n\x7f\0"s) == "\\x1b[2J\\x0a\\x7f\\x00");
  CHECK(printable("\u009b\u202e\u202c\u2066\u2069") == "\\u009b\\u202e\\u202c\\u2066\\u2069");
  CHECK(printable("\x9b\xe7\x8c") == "\\x9b\\xe7\\x8c");
  CHECK(quote("a\tb") == "\"a\\x09b\"");
  CHECK(quote(std::string(kMaxNameBytes + 1, 'x')) == '"' + std::string(kMaxNameBytes, 'x') + "...\"");
}

TEST_CASE("JSON is read as Python writes it") {
  const std::string text = R"({"big": 1000000000000000019884624838656, "text": "NaN \" [null\\",)"
                           R"("words": [null, Infinity, NaN, null, -Infinity, -1]})";
  const nlohmann::json json = read_json(Scratch().write("config.json", "\xef\xbb\xbf" + text + "\r\n"));
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  CHECK(json["big"].get<double>() == 1e30);
  CHECK(json["text"].get<std::string>() == "NaN \" [null\\");
  CHECK(json["words"][0].is_null());
  CHECK(json["words"][1].get<double>() == kInfinity);
  CHECK(std::isnan(json["words"][2].get<double>()));
  CHECK(json["words"][3].is_null());
  CHECK(json["words"][4].get<double>() == -kInfinity);
  CHECK(json["words"][5].get<int>() == -1);
}

TEST_CASE("Bad JSON is refused with its name and place") {
  CHECK_REFUSED(parse_json("{\n\"a\": }", "c.json"), "\"c.json\" is not valid JSON: parse error at line 2");
  CHECK_REFUSED(parse_json("", "c.json"), "not valid JSON");
  CHECK_REFUSED(parse_json("[1e999]", "c.json"), "not valid JSON");
  CHECK_REFUSED(parse_json("[\"\\", "c.json"), "not valid JSON");
  CHECK_REFUSED(parse_json("[\"\xe9\"]", "c.json"), "UTF-8");
  CHECK_REFUSED(parse_json("{\0}\0"s, "c.json"), "UTF-16");
}

TEST_CASE("JSON past the limits is refused") {
  CHECK(parse_json(repeat("[", kMaxNesting) + repeat("]", kMaxNesting), "deep").is_array());
  CHECK_REFUSED(parse_json(repeat("[", kMaxNesting + 1), "deep"), "nested deeper");
  CHECK_REFUSED(parse_json(repeat("{\"a\":", 100'000), "deep"), "nested deeper");
  CHECK_REFUSED(parse_json("[" + repeat("0,", kMaxJsonValues) + "0]", "long"), "values");
  CHECK_REFUSED(parse_json(std::string(kMaxJsonBytes + 1, ' '), "large"), "larger than the limit");
}

}  // namespace
}  // namespace enc8::tools
