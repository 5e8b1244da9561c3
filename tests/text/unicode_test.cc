#include "text/unicode.h"

#include <array>
#include <string>

#include "fixtures.h"
#include "io/json.h"
#include "text/splitter.h"

namespace enc8::text::testing {
namespace {

std::string utf8(char32_t c) {
  std::array<char, kMaxUtf8Bytes> bytes{};
  return {bytes.data(), write_utf8(c, bytes.data())};
}

std::string normalize(const Table& table, const std::string& text) {
  std::string normalized;
  Normalizer cursor(table, text);
  for (Symbol symbol = cursor.next(); symbol.is_character(); symbol = cursor.next())
    normalized += utf8(symbol.character());
  return normalized;
}

size_t count_words(const Table& table, const std::string& text) {
  size_t count = 0;
  Splitter cursor(table, text);
  for (Symbol symbol = cursor.next(); symbol.is_character(); symbol = cursor.next())
    count += symbol.starts_word;
  return count;
}

// Each block is its first code point, and a digest of the treatments of 4096.
template <class Treatment>
void check_blocks(const nlohmann::json& blocks, Treatment treatment) {
  for (const nlohmann::json& block : blocks) {
    const auto first = block[0].get<uint32_t>();
    std::string text;
    for (char32_t c = first; c < first + 0x1000; ++c) {
      if (c < 0xD800 || c >= 0xE000) text += treatment(c);
    }
    CAPTURE(first);
    CHECK(crc32(text) == block[1].get<uint32_t>());
  }
}

Table table_of(Kind kind, Normalization normalization) {
  Table table;
  table.kind = kind;
  table.normalization = normalization;
  return table;
}

TEST_CASE("every character is normalized and classed as Hugging Face does it") {
  const bool uncased = GENERATE(false, true);
  CAPTURE(uncased);
  Table table = table_of(Kind::kWordPiece, Normalization::kBert);
  table.isolate_ideographs = true;
  table.strip_accents = table.lowercase = uncased;
  // The marks around the character are out of order, and change places unless it ends their run.
  check_blocks(tools::read_json(fixture("characters.json")).at(uncased ? "uncased" : "cased"),
               [&](char32_t c) {
                 return normalize(table, "\U0001D16D" + utf8(c) + "\u1B44") + (is_punctuation(c) ? "1" : "0");
               });
}

TEST_CASE("every character is composed, clustered and put into words as Hugging Face does it") {
  const Packed unigram(read_table(fixture(kUnigram)));
  const Table rules = unigram.table();
  const Table nfc = table_of(Kind::kBytePairs, Normalization::kNfc);
  const Table nfkc = table_of(Kind::kBytePairs, Normalization::kNfkc);
  const Table plain = table_of(Kind::kBytePairs, Normalization::kNone);
  // The rule for "ª" swallows its accent, unless the character makes their cluster longer.
  check_blocks(tools::read_json(data_path("subwords/characters.json")), [&](char32_t code) {
    const std::string c = utf8(code);
    return normalize(nfc, "a\u0345" + c + "\u0323") + normalize(nfkc, c) +
           normalize(rules, "ª\u0301" + c + "\n" + c + "ª\u0301") +
           std::to_string(count_words(plain, "a" + c + "a1" + c + "." + c + "."));
  });
}

}  // namespace
}  // namespace enc8::text::testing
