// Words that are longer than a window, against the plain algorithms on random vocabularies.

#include <algorithm>
#include <random>
#include <string>

#include "fixtures.h"
#include "text/lattice.h"
#include "vocabulary/pack.h"

namespace enc8::text::testing {
namespace {

using tools::tokenizing::Pipeline;

Pipeline bare_pipeline(Kind kind) {
  Pipeline pipeline;
  pipeline.settings = {.kind = kind, .max_tokens = kPositions, .normalization = Normalization::kNone};
  return pipeline;
}

Ids ids_of_word(const Pipeline& pipeline, const std::string& word) {
  const Packed packed(tools::stored_tokenizer(tools::tokenizing::pack(pipeline, {}, kVocabulary)));
  Ids ids;
  for (const Token& token : packed.tokens(word)) ids.push_back(token.id);
  return ids;
}

std::string random_letters(std::mt19937& random, size_t length) {
  std::string letters;
  while (letters.size() < length) letters.push_back(static_cast<char>('a' + random() % 3));
  return letters;
}

// Stretches that repeat are what makes a word's beginning depend on its end.
std::string random_word(std::mt19937& random, size_t length) {
  std::string word;
  while (word.size() < length) {
    const std::string unit = random_letters(random, 1 + random() % 3);
    word += enc8::testing::repeat(unit, random() % 16 == 0 ? random() % (length / unit.size()) : 1);
  }
  return word;
}

TEST_CASE("merging a window at a time is merging the whole word") {
  const uint32_t seed = GENERATE(range(0U, 30U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  Pipeline pipeline = bare_pipeline(Kind::kBytePairs);
  const nlohmann::json vocab = tools::read_json(fixture(kBytePairs) / "tokenizer.json")["model"]["vocab"];
  tools::TokenIds& pieces = pipeline.pieces.value;
  for (const auto& piece : vocab.items()) {
    const size_t length = piece.key().size();
    if (length == utf8_length_from(piece.key()[0]))
      pieces.emplace(piece.key(), static_cast<uint32_t>(pieces.size()));
  }

  const std::string word = random_word(random, 4 * kWindowBytes);
  Ids expected;
  for (const char letter : word) expected.push_back(static_cast<int32_t>(pieces.at({letter})));
  for (std::vector<std::string> made = {"a", "b", "c"}; made.size() < 40;) {
    const std::string left = made[random() % made.size()];
    const std::string right = made[random() % made.size()];
    const auto whole = static_cast<uint32_t>(pieces.size());
    if (left.size() + right.size() > 8 || !pieces.emplace(left + right, whole).second) continue;
    made.push_back(left + right);
    const auto& parts = pipeline.merges.emplace_back(pieces.at(left), pieces.at(right));

    Ids merged;
    for (const int32_t id : expected) {
      const bool merges =
          !merged.empty() && std::cmp_equal(merged.back(), parts.first) && std::cmp_equal(id, parts.second);
      if (merges) merged.pop_back();
      merged.push_back(merges ? static_cast<int32_t>(whole) : id);
    }
    expected = merged;
  }
  CHECK(ids_of_word(pipeline, word) == expected);
}

Ids viterbi(const std::vector<std::pair<std::string, double>>& pieces, const std::string& word) {
  std::vector<double> best(word.size() + 1, -1e300);
  std::vector<size_t> last(word.size() + 1);
  best[0] = 0;
  for (size_t start = 0; start < word.size(); ++start) {
    for (size_t id = 1; id < pieces.size(); ++id) {
      const auto& [piece, score] = pieces[id];
      const size_t end = start + piece.size();
      if (word.compare(start, piece.size(), piece) != 0 || best[start] + score <= best[end]) continue;
      best[end] = best[start] + score;
      last[end] = id;
    }
  }
  Ids ids;
  for (size_t end = word.size(); end > 0; end -= pieces[last[end]].first.size())
    ids.push_back(static_cast<int32_t>(last[end]));
  std::reverse(ids.begin(), ids.end());
  return ids;
}

void add_piece(Pipeline& pipeline, const std::string& piece, double score) {
  const auto id = static_cast<uint32_t>(pipeline.scored_pieces.size());
  if (pipeline.pieces.value.emplace(piece, id).second) pipeline.scored_pieces.emplace_back(piece, score);
}

TEST_CASE("the best path, a window at a time, is that through the whole word") {
  const uint32_t seed = GENERATE(range(0U, 20U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  Pipeline pipeline = bare_pipeline(Kind::kUnigram);
  // Few scores, so that ties are common, and inexact ones, so that rounding breaks some.
  const auto add = [&](const std::string& piece) {
    add_piece(pipeline, piece, -1.1 - 0.1 * static_cast<double>(random() % 4));
  };
  for (const char* piece : {"<unk>", "a", "b", "c", "aa", "aaa", "ab", "ba", "cc"}) add(piece);
  add(std::string(kMaxUnigramBytes, 'c'));
  for (int i = 0; i < 8; ++i) add(random_letters(random, 2 + random() % 4));

  const std::string word = seed < 3 ? std::string(60 * kWindowBytes + 1, static_cast<char>('a' + seed))
                                    : random_word(random, 6 * kWindowBytes);
  CHECK(ids_of_word(pipeline, word) == viterbi(pipeline.scored_pieces, word));
}

// Otherwise each window would send a scout to the word's end, and the time would be quadratic.
TEST_CASE("paths that never meet hold up one scout only") {
  Pipeline pipeline = bare_pipeline(Kind::kUnigram);
  for (const char* piece : {"<unk>", "a", "aaa"}) add_piece(pipeline, piece, -1);
  const Packed packed(tools::stored_tokenizer(tools::tokenizing::pack(pipeline, {}, kVocabulary)));
  const Table table = packed.table();
  Lattice lattice;
  const auto read = [&](Lattice& reader, size_t letters) {
    while (letters-- > 0) reader.advance(table, "aaaa");
  };

  read(lattice, 10);
  lattice.checkpoint();
  Lattice scout = lattice;
  read(scout, 1000);
  CHECK(!scout.common_anchor());

  // The path through the node at 9 goes on to 12, 15, 18 and 21.
  lattice.keep_only(1);
  read(lattice, 10);
  lattice.checkpoint();
  CHECK(lattice.common_anchor() == 2);
}

// These would take hours if the time were quadratic.
TEST_CASE("long runs of white space and of marks") {
  constexpr size_t kCount = 100'000;
  const Copy folder(GENERATE(kBytePairs, kUnigram));
  nlohmann::json added = tools::read_json(folder.path() / "tokenizer.json")["added_tokens"];
  added.erase(added.begin() + 7, added.end());  // those that are all spaces
  folder.set("tokenizer.json", "/added_tokens", added);
  folder.set("tokenizer.json", "/normalizer", nlohmann::json::parse(R"({"type": "Sequence", "normalizers": [
      {"type": "NFC"}, {"type": "Strip", "strip_left": false, "strip_right": true}]})"));
  const Packed packed(read_table(folder.path()));
  const std::string blanks = enc8::testing::repeat("\t", kCount);
  CHECK(packed.ids("a" + blanks) == packed.ids("a"));
  CHECK(packed.ids("a" + blanks + "<mask>") == packed.ids("a<mask>"));
  for (const std::string& text :
       {"a" + blanks + "a", "a" + enc8::testing::repeat("\u0301\u0323", kCount / 4)}) {
    CHECK(packed.tokens(text).back().end == text.size());
  }
}

}  // namespace
}  // namespace enc8::text::testing
