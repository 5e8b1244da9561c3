#include "text/unicode.h"

#include <array>
#include <string>

#include "fixtures.h"
#include "io/json.h"
#include "text/normalizer.h"

namespace enc8::text::testing {
namespace {

std::string utf8(char32_t c) {
  std::array<char, kMaxUtf8Bytes> bytes{};
  return {bytes.data(), write_utf8(c, bytes.data())};
}

uint32_t crc32(std::string_view text) {
  uint32_t crc = UINT32_MAX;
  for (const unsigned char byte : text) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320 : 0);
  }
  return ~crc;
}

// The marks around the character are out of order, and change places unless it ends their run.
std::string treatment(const Table& table, char32_t c) {
  const std::string text = "\U0001D16D" + utf8(c) + "\u1B44";
  std::string normalized;
  Normalizer cursor(table, text);
  for (Symbol symbol = cursor.next(); symbol.is_character(); symbol = cursor.next())
    normalized += utf8(symbol.character());
  return normalized + (is_punctuation(c) ? "1" : "0");
}

TEST_CASE("every character is normalized and classed as Hugging Face does it") {
  const bool uncased = GENERATE(false, true);
  const Table table{.isolate_ideographs = true, .strip_accents = uncased, .lowercase = uncased};
  const nlohmann::json digests = tools::read_json(fixture("characters.json"));
  for (const nlohmann::json& block : digests.at(uncased ? "uncased" : "cased")) {
    const auto first = block[0].get<uint32_t>();
    std::string text;
    for (char32_t c = first; c < first + 0x1000; ++c) {
      if (c < 0xD800 || c >= 0xE000) text += treatment(table, c);
    }
    CAPTURE(uncased, first);
    CHECK(crc32(text) == block[1].get<uint32_t>());
  }
}

}  // namespace
}  // namespace enc8::text::testing
