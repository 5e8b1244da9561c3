#include <string>
#include <tuple>

#include "fixtures.h"

namespace enc8::text::testing {
namespace {

using schema::LexiconT;
using schema::TokenizerT;

std::unique_ptr<LexiconT> lexicon(const std::string& text, std::vector<uint32_t> ends,
                                  std::vector<uint32_t> ids) {
  auto made = std::make_unique<LexiconT>();
  made->text.assign(text.begin(), text.end());
  made->ends = std::move(ends);
  made->ids = std::move(ids);
  return made;
}

TokenizerT bare_table() {
  TokenizerT table;
  table.max_tokens = kPositions;
  table.max_word_length = kMaxWordLength;
  table.start_id = 1;
  table.separator_id = 2;
  table.unknown_id = 3;
  return table;
}

void check_refused(const TokenizerT& table, const std::string& message) {
  check_failure(Packed(table).verify(), Code::kBadModel, message);
}

Ids verified_ids(const TokenizerT& table, std::string_view text) {
  const Packed packed(table);
  REQUIRE(packed.verify().ok());
  return packed.ids(text);
}

TEST_CASE("a table's settings are verified") {
  TokenizerT table = bare_table();
  SECTION("max_tokens") {
    table.max_tokens = GENERATE(as<uint32_t>{}, 0, 2, kPositions + 1, UINT32_MAX);
    check_refused(table, "max_tokens");
  }
  SECTION("max_word_length") {
    table.max_word_length = kMaxWordLength + 1;
    check_refused(table, "max_word_length");
  }
  SECTION("special ids") {
    const auto id = GENERATE(&TokenizerT::start_id, &TokenizerT::separator_id, &TokenizerT::unknown_id,
                             &TokenizerT::padding_id);
    table.*id = GENERATE(as<uint32_t>{}, kVocabulary, UINT32_MAX);
    check_refused(table, "outside the vocabulary");
  }
}

TEST_CASE("every lexicon is verified") {
  const auto member = GENERATE(&TokenizerT::first_pieces, &TokenizerT::later_pieces,
                               &TokenizerT::verbatim_tokens, &TokenizerT::normalized_tokens);
  const auto with = [&](std::unique_ptr<LexiconT> strings) {
    TokenizerT table = bare_table();
    table.*member = std::move(strings);
    return table;
  };
  CHECK(Packed(with(lexicon("aab\xC3\xA9", {1, 3, 5}, {4, 5, kVocabulary - 1}))).verify().ok());
  check_refused(with(lexicon("ab", {1, 2}, {4})), "2 strings but 1 ids");
  check_refused(with(lexicon("ab", {}, {4})), "0 strings but 1 ids");
  check_refused(with(lexicon("", {1}, {4})), "[0] is outside");
  check_refused(with(lexicon("ab", {0, 2}, {4, 5})), "[0] is empty");
  check_refused(with(lexicon("ab", {2, 1}, {4, 5})), "[1] is outside");
  check_refused(with(lexicon("ab", {1, UINT32_MAX}, {4, 5})), "[1] is outside");
  check_refused(with(lexicon("ba", {1, 2}, {4, 5})), "[1] is empty or out of order");
  check_refused(with(lexicon("aa", {1, 2}, {4, 5})), "[1] is empty or out of order");
  check_refused(with(lexicon("ab", {1, 2}, {4, kVocabulary})), "outside the vocabulary");
}

TEST_CASE("the tables of byte pairs and Unigram are verified") {
  using Damage = void (*)(TokenizerT&);
  const std::tuple<const char*, Damage, const char*> cases[] = {
      {kBytePairs, [](TokenizerT& t) { t.kind = static_cast<schema::TokenizerKind>(3); }, "kind is 3"},
      {kBytePairs, [](TokenizerT& t) { t.normalization = static_cast<schema::Normalization>(5); },
       "normalization is 5"},
      {kBytePairs,
       [](TokenizerT& t) {
         t.between = {1, 2, 3};
       },
       "in a row is 3"},
      {kBytePairs, [](TokenizerT& t) { t.closing = {UINT32_MAX}; }, "outside the vocabulary"},
      {kBytePairs, [](TokenizerT& t) { t.joined_spaces = 0x110000; }, "joined_spaces"},
      {kBytePairs, [](TokenizerT& t) { t.lookahead = kMaxLookahead + 1; }, "lookahead"},
      {kBytePairs, [](TokenizerT& t) { t.ranks.pop_back(); }, "ranks"},
      {kBytePairs, [](TokenizerT& t) { t.pieces->text.pop_back(); }, "outside its text"},
      {kBytePairs, [](TokenizerT& t) { t.pieces->ends.resize(kVocabulary + 1, t.pieces->ends.back()); },
       "number of pieces"},
      {kBytePairs,
       [](TokenizerT& t) {
         t.special_ids = {1, 0};
       },
       "out of order"},
      {kBytePairs, [](TokenizerT& t) { t.verbatim_tokens->by_id[0] = 99; }, "by_id[0]"},
      {kBytePairs, [](TokenizerT& t) { t.verbatim_tokens->initials.pop_back(); }, "initials has 31"},
      {kUnigram, [](TokenizerT& t) { t.scores.pop_back(); }, "scores"},
      {kUnigram, [](TokenizerT& t) { t.rules->ends[0] = kMaxClusterBytes + 1; }, "more than 5 bytes"},
      {kUnigram, [](TokenizerT& t) { t.replacements->ends.pop_back(); }, "replacements"},
  };
  for (const auto& [name, damage, message] : cases) {
    TokenizerT table = read_table(fixture(name));
    damage(table);
    check_refused(table, message);
  }
}

TEST_CASE("a damaged trie leads nowhere outside the table") {
  TokenizerT table = read_table(fixture(GENERATE(kBytePairs, kUnigram)));
  const uint32_t noise = GENERATE(0x100U, 0x200U, 0x400U, 0x40000U, 0xFFFFFC00U);
  for (size_t i = 1; i < table.pieces->trie.size(); i += 2) table.pieces->trie[i] ^= noise;
  for (const int32_t id : verified_ids(table, "the cat aaa --- ... baba 中中"))
    CHECK(static_cast<size_t>(id) < table.pieces->ends.size());
}

TEST_CASE("added tokens have a limit on their length") {
  const auto member = GENERATE(&TokenizerT::verbatim_tokens, &TokenizerT::normalized_tokens);
  const std::string longest(kMaxAddedTokenBytes, 'a');
  TokenizerT table = bare_table();
  table.*member = lexicon(longest, {kMaxAddedTokenBytes}, {4});
  CHECK(verified_ids(table, longest) == Ids{1, 4, 2});
  table.*member = lexicon(longest + "a", {kMaxAddedTokenBytes + 1}, {4});
  check_refused(table, "more than 256 bytes");
}

TEST_CASE("odd tables that pass are safe") {
  TokenizerT table = bare_table();
  SECTION("no lexicons") { CHECK(verified_ids(table, "a b") == Ids{1, 3, 3, 2}); }
  SECTION("no word is short enough") {
    table.max_word_length = 0;
    table.first_pieces = lexicon("a", {1}, {4});
    CHECK(verified_ids(table, "a") == Ids{1, 3, 2});
  }
  SECTION("strings that end inside a character") {
    table.first_pieces = lexicon("\xC3", {1}, {4});
    table.verbatim_tokens = lexicon("\xC3", {1}, {5});
    CHECK(verified_ids(table, "é") == Ids{1, 3, 2});
  }
  SECTION("the longest word, in the widest characters") {
    table.first_pieces = lexicon("😀", {4}, {4});
    table.later_pieces = lexicon("😀", {4}, {5});
    std::string word;
    for (size_t i = 0; i < kMaxWordLength; ++i) word += "😀";
    Ids expected{1, 4};
    expected.resize(kPositions - 1, 5);
    expected.push_back(2);
    CHECK(verified_ids(table, word) == expected);
    CHECK(verified_ids(table, word + "😀") == Ids{1, 3, 2});
  }
}

}  // namespace
}  // namespace enc8::text::testing
