#include <string>

#include "fixtures.h"
#include "io/json.h"
#include "io/scratch.h"
#include "support/pages.h"

namespace enc8::text::testing {
namespace {

using enc8::testing::repeat;
using tools::read_json;

// `expected` is [first, second, limit, ids, types].
void check_pair(const Packed& packed, const nlohmann::json& expected) {
  INFO(expected.dump());
  const auto first = expected[0].get<std::string>();
  const auto second = expected[1].get<std::string>();
  Ids ids(expected[2].get<size_t>());
  Ids types(ids.size());
  Ids ids_alone(ids.size());
  const Result<size_t> count = encode_pair(packed.table(), first, second, ids, types, kTruncate);
  REQUIRE(count.ok());
  REQUIRE(encode_pair(packed.table(), first, second, ids_alone, {}, kTruncate).ok());
  CHECK(ids_alone == ids);
  ids.resize(*count);
  types.resize(*count);
  CHECK(ids == expected[3].get<Ids>());
  CHECK(types == expected[4].get<Ids>());
}

TEST_CASE("ids are Hugging Face's") {
  const char* name = GENERATE("uncased", "cased", "accents-kept", "cased-stripped", "generic", "older-files",
                              "decoder", "sentence");
  CAPTURE(name);
  const Packed packed(read_table(fixture(name)));
  const nlohmann::json expected = read_json(fixture(name) / "expected.json");
  REQUIRE(packed.verify().ok());
  CHECK(packed.table().max_tokens == expected["max_tokens"].get<size_t>());
  CHECK(packed.table().padding_id == expected["padding_id"].get<uint32_t>());

  const auto texts = read_json(fixture("texts.json")).get<std::vector<std::string>>();
  REQUIRE(texts.size() == expected["ids"].size());
  for (size_t i = 0; i < texts.size(); ++i) {
    CAPTURE(texts[i]);
    CHECK(packed.ids(texts[i]) == expected["ids"][i].get<Ids>());
  }
  check_pair(packed, expected["pair"]);
}

TEST_CASE("pairs are truncated as Hugging Face does it") {
  const Packed packed(read_table(fixture("uncased")));
  for (const nlohmann::json& pair : read_json(fixture("pairs.json"))) check_pair(packed, pair);
}

TEST_CASE("short ids truncate sooner, even inside a word") {
  const Packed packed(read_table(fixture("uncased")));
  const auto text = read_json(fixture("texts.json"))[2].get<std::string>();
  const auto whole = read_json(fixture("uncased") / "expected.json")["ids"][2].get<Ids>();
  for (size_t capacity = 2; capacity <= whole.size(); ++capacity) {
    Ids expected = whole;
    expected.resize(capacity);
    expected.back() = whole.back();
    CHECK(packed.ids(text, capacity) == expected);
  }
}

TEST_CASE("a text or pair may reach the limit, and one more token is an error") {
  const Packed packed(read_table(fixture("generic")));
  Ids ids(GENERATE(size_t{7}, kPositions, 2 * kPositions));
  const size_t limit = std::min(ids.size(), kPositions);
  const std::string complaint = " is longer than the limit of " + std::to_string(limit) + " tokens";
  const auto words = [](size_t count) { return repeat("the ", count) + " \x01 "; };

  const Result<size_t> full = encode(packed.table(), words(limit - 2), ids);
  CHECK((full && *full == limit));
  check_failure(encode(packed.table(), words(limit - 1), ids).status(), Code::kOverLimit, "text" + complaint);
  for (size_t first = 0; first <= limit - 2; ++first) {
    const size_t too_many = limit - 2 - first;
    check_failure(encode_pair(packed.table(), words(first), words(too_many), ids, {}).status(),
                  Code::kOverLimit, "pair" + complaint);
    if (too_many == 0) continue;
    const Result<size_t> count = encode_pair(packed.table(), words(first), words(too_many - 1), ids, {});
    CHECK((count && *count == limit));
  }
}

TEST_CASE("a tokenizer that passes no token types gives a pair zeros") {
  schema::TokenizerT table = read_table(fixture("uncased"));
  table.passes_token_types = false;
  Ids ids(5), types(5, -1);
  REQUIRE(encode_pair(Packed(table).table(), "the", "the", ids, types).ok());
  CHECK(types == Ids(5, 0));
}

TEST_CASE("buffers of the wrong size are refused") {
  const Packed packed(read_table(fixture("uncased")));
  Ids one(1);
  Ids two(2);
  Ids three(3);
  check_failure(encode(packed.table(), "a", {}).status(), Code::kBadArgument, "room for 0");
  check_failure(encode(packed.table(), "a", one).status(), Code::kBadArgument, "room for 1");
  check_failure(encode_pair(packed.table(), "a", "b", two, {}).status(), Code::kBadArgument, "room for 2");
  check_failure(encode_pair(packed.table(), "a", "b", three, two).status(), Code::kBadArgument, "types");
}

TEST_CASE("invalid UTF-8 is an error at its byte") {
  // A stray continuation, Latin-1, overlong forms, a surrogate, a value past U+10FFFF, and characters cut
  // short.
  const std::string bad =
      GENERATE("\x80", "\xE9 a", "\xC0\x80", "\xE0\x9F\xBF", "\xF0\x8F\xBF\xBF", "\xED\xA0\x80",
               "\xF4\x90\x80\x80", "\xFF", "\xC3", "\xE4\xB8", "\xF0\x9F\x98");
  const std::string before =
      GENERATE("", "the ", "café", "a.", "[SEP]", "[SE", "new yo", "a\U0001D16D\u1B44");
  const std::string text = before + bad;
  const std::string place = " is not valid UTF-8 at byte " + std::to_string(before.size());
  const Packed packed(read_table(fixture("generic")));
  Ids ids(GENERATE(kPositions - 1, kPositions));
  const std::string other = GENERATE("", "a a a a a a a a");
  const TextOptions options = {.truncate = GENERATE(false, true)};
  check_failure(encode(packed.table(), text, ids, options).status(), Code::kBadArgument, "the text" + place);
  check_failure(encode_pair(packed.table(), text, other, ids, {}, options).status(), Code::kBadArgument,
                "first text" + place);
  check_failure(encode_pair(packed.table(), other, text, ids, {}, options).status(), Code::kBadArgument,
                "second text" + place);
}

TEST_CASE("a word that invalid UTF-8 cuts short gives no ids") {
  Ids ids(3);
  const Packed packed(read_table(fixture(GENERATE("uncased", kBytePairs, kUnigram))));
  check_failure(encode(packed.table(), "cat\xFF", ids, kTruncate).status(), Code::kBadArgument, "byte 3");
  CHECK(encode(packed.table(), "cat \xFF", ids, kTruncate).ok());
  const std::string giant = repeat("a", 3 * kWindowBytes) + "\xFF";
  check_failure(count_tokens(packed.table(), giant).status(), Code::kBadArgument, "byte 3072");
}

TEST_CASE("reading stops once the ids are full") {
  // Only the first page of this text can be read.
  constexpr size_t kSize = 10'000'000;
  const enc8::testing::GuardedPages pages(1, kSize);
  auto* start = reinterpret_cast<char*>(pages.usable().data());
  repeat("cat ", pages.usable().size()).copy(start, pages.usable().size());
  const std::string_view text(start, kSize);

  const Packed packed(read_table(fixture(GENERATE("generic", kBytePairs, kUnigram))));
  CHECK(packed.ids(text).size() == kPositions);
  Ids ids(kPositions);
  CHECK(encode_pair(packed.table(), text, "the cat", ids, {}, kTruncate).ok());
  CHECK(encode_pair(packed.table(), text, text, std::span(ids).first(kPositions - 1), {}, kTruncate).ok());
  CHECK(encode(packed.table(), text, ids).status().code() == Code::kOverLimit);
  CHECK(encode_pair(packed.table(), text, text, ids, {}).status().code() == Code::kOverLimit);
}

// These would take hours if the time were quadratic.
TEST_CASE("long runs that make few tokens") {
  constexpr size_t kCount = 200'000;
  const Packed packed(read_table(fixture("generic")));
  const Ids unknown = packed.ids("z the");
  CHECK(packed.ids(repeat("n", kCount) + " the") == unknown);
  CHECK(packed.ids(repeat("\U0001D16D\u0301\u1B44", kCount / 3) + " the") == unknown);
  CHECK(packed.ids("ne" + repeat("\x01\u0301", kCount / 2) + "w york") == packed.ids("new york"));
  CHECK(packed.ids(repeat(" ", kCount) + "the") == packed.ids("the"));
}

}  // namespace
}  // namespace enc8::text::testing
