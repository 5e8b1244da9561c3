// Offsets and decoding, for every kind of tokenizer.

#include <string>

#include "fixtures.h"

namespace enc8::text::testing {
namespace {

// A text is a list of strings, each with how often it is repeated.
std::vector<std::string> read_subword_texts() {
  std::vector<std::string> texts;
  for (const nlohmann::json& runs : tools::read_json(data_path("subwords/texts.json"))) {
    std::string& text = texts.emplace_back();
    for (const nlohmann::json& run : runs)
      text += enc8::testing::repeat(run[0].get<std::string>(), run[1].get<size_t>());
  }
  return texts;
}

// What tests/scripts/make_subwords.py takes a digest of.
std::string listing(const Packed& packed, const std::string& text) {
  std::string listed;
  Ids ids;
  for (const Token& token : packed.tokens(text)) {
    listed += std::to_string(token.id) + (token.starts_word ? " 1 " : " 0 ") + std::to_string(token.start) +
              " " + std::to_string(token.end) + ", ";
    ids.push_back(token.id);
  }
  return listed + packed.decoded(ids) + "|" + packed.decoded(ids, {.keep_special = true});
}

TEST_CASE("ids, words, offsets and decoded texts are Hugging Face's") {
  const std::vector<std::string> texts = read_subword_texts();
  const nlohmann::json cases = tools::read_json(data_path("subwords/cases.json"));
  for (const auto& item : cases.items()) {
    INFO(item.key());
    const nlohmann::json& expected = item.value();
    const Copy folder(("../" + expected["base"].get<std::string>()).c_str());
    for (const nlohmann::json& change : expected["changes"])
      folder.set(change[0].get<std::string>(), change[1].get<std::string>(), change[2]);
    const Packed packed(read_table(folder.path()));
    REQUIRE(packed.verify().ok());

    REQUIRE(texts.size() == expected["digests"].size());
    for (size_t i = 0; i < texts.size(); ++i) {
      const std::string listed = listing(packed, texts[i]);
      CAPTURE(i, listed.substr(0, 400));
      CHECK(crc32(listed) == expected["digests"][i].get<uint32_t>());
    }

    CHECK(packed.table().padding_id == expected["padding_id"].get<uint32_t>());
    CHECK(packed.ids("the cat") == expected["single"].get<Ids>());
    Ids ids(expected["pair"].size()), types(ids.size());
    CHECK(counted(encode_pair(packed.table(), "the cat", texts[2], ids, types, kTruncate)) == ids.size());
    CHECK(ids == expected["pair"].get<Ids>());
    CHECK(types == expected["types"].get<Ids>());
  }
}

// Hugging Face shifts all offsets to the left in such a text.
TEST_CASE("offsets are right after characters that the rules drop at the start") {
  const std::vector<Token> tokens = Packed(read_table(fixture(kUnigram))).tokens("\x01\x01the");
  REQUIRE(tokens.size() == 1);
  CHECK((tokens[0].start == 2 && tokens[0].end == 5));
}

TEST_CASE("tokens that do not fit are an error, unless they may be cut") {
  const Packed packed(read_table(fixture("uncased")));
  std::vector<Token> tokens(2);
  check_failure(tokenize(packed.table(), "the the cat", std::span(tokens)).status(), Code::kOverLimit,
                "2 tokens");
  CHECK(counted(tokenize(packed.table(), "the the cat", std::span(tokens), kTruncate)) == 2);
  CHECK(tokens[1].end == 7);
  check_failure(tokenize(packed.table(), "\xFF", std::span(tokens)).status(), Code::kBadArgument, "byte 0");
}

TEST_CASE("decoding refuses an id of no token, and too little room") {
  const Packed packed(read_table(fixture(GENERATE("uncased", kBytePairs, kUnigram))));
  const int32_t bad = GENERATE(-1, int32_t{kVocabulary} - 1, INT32_MAX);
  check_failure(decoded_size(packed.table(), Ids{5, bad}).status(), Code::kBadArgument,
                "ids[1] is " + std::to_string(bad));
  std::string text(6, '\0');
  check_failure(decode(packed.table(), packed.ids("the cat"), text).status(), Code::kOverLimit, "needs 7");
}

TEST_CASE("bytes that make no character are decoded as U+FFFD") {
  const Packed packed(read_table(fixture(kBytePairs)));
  const auto decoded = [&](std::string_view bytes) {
    Ids ids;
    for (const char& byte : bytes)
      ids.push_back(static_cast<int32_t>(packed.table().pieces.find({&byte, 1}).value()));
    return packed.decoded(ids);
  };
  // As by Python's bytes.decode(errors="replace").
  CHECK(decoded("\xE4\xB8\xAD\xE4\xB8") == "中\uFFFD");
  CHECK(decoded("\xF0\x9F\x98t\x80\xC0\xAF") == "\uFFFDt\uFFFD\uFFFD\uFFFD");
  CHECK(decoded("\xE0\x80\xED\xA0\xF4\x90\xF0\x8F") == enc8::testing::repeat("\uFFFD", 8));
}

TEST_CASE("a table without the fields of format 2 gives offsets and decodes") {
  schema::TokenizerT table = read_table(fixture("uncased"));
  table.start_id = std::exchange(table.opening, {})[0];
  table.separator_id = std::exchange(table.closing, {})[0];
  table.between = table.special_ids = {};
  for (auto* lexicon : {&table.first_pieces, &table.later_pieces, &table.verbatim_tokens}) {
    (*lexicon)->by_id.clear();
    (*lexicon)->initials.clear();
  }
  const Packed packed(table);
  const Ids ids = packed.ids("Unfitness, [MASK] the CAT");
  CHECK(packed.decoded(ids) == "unfitness, the cat");
  CHECK(packed.decoded(ids, {.keep_special = true}) == "[CLS] unfitness, [MASK] the cat [SEP]");
  CHECK(packed.tokens("É [MASK]")[1].start == 3);
}

}  // namespace
}  // namespace enc8::text::testing
