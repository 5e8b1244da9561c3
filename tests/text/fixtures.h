#pragma once

#include <catch_amalgamated.hpp>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "convert/stored_tokenizer.h"
#include "io/json.h"
#include "io/scratch.h"
#include "support/data.h"
#include "text/decode.h"
#include "text/encode.h"
#include "text/table.h"
#include "vocabulary/vocabulary.h"

namespace enc8::text::testing {

// Written by tests/scripts/make_tokenizers.py, for a model of these sizes.
inline std::filesystem::path fixture(const char* name) {
  return data_path("tokenizers" / std::filesystem::path(name));
}
// Their names as fixtures. tests/scripts/make_subwords.py writes them.
inline constexpr const char* kBytePairs = "../subwords/bpe";
inline constexpr const char* kUnigram = "../subwords/unigram";
inline constexpr size_t kVocabulary = 512;
inline constexpr size_t kPositions = 48;

inline constexpr TextOptions kTruncate = {.truncate = true};

using Ids = std::vector<int32_t>;

inline tools::Vocabulary read_vocabulary(const std::filesystem::path& path, size_t positions = kPositions) {
  tools::Folder folder(path);
  return tools::read_vocabulary(folder, {kVocabulary, positions});
}

// A copy of a fixture, to change.
class Copy : public enc8::testing::Scratch {
 public:
  explicit Copy(const char* name) { std::filesystem::copy(fixture(name), path()); }

  void set(const std::string& file, const std::string& pointer, const nlohmann::json& value) const {
    nlohmann::json content =
        exists(path() / file) ? tools::read_json(path() / file) : nlohmann::json::object();
    content[nlohmann::json::json_pointer(pointer)] = value;
    write(file, content.dump());
  }

  tools::Vocabulary read() const { return read_vocabulary(path()); }
};

inline schema::TokenizerT read_table(const std::filesystem::path& folder) {
  tools::Vocabulary vocabulary = read_vocabulary(folder);
  INFO(vocabulary.description);
  REQUIRE(vocabulary.table);
  return tools::stored_tokenizer(*vocabulary.table);
}

inline size_t counted(const Result<size_t>& count) {
  INFO(count.status().message());
  REQUIRE(count.ok());
  return *count;
}

// A table as a model file holds it.
class Packed {
 public:
  explicit Packed(const schema::TokenizerT& table) {
    builder_.Finish(schema::Tokenizer::Pack(builder_, &table));
  }

  Table table() const { return Table::view(stored()); }
  Status verify() const { return Table::verify(stored(), kVocabulary, kPositions); }

  Ids ids(std::string_view text, size_t capacity = 2 * kPositions) const {
    Ids ids(capacity);
    ids.resize(counted(encode(table(), text, ids, kTruncate)));
    return ids;
  }

  std::vector<Token> tokens(std::string_view text) const {
    std::vector<Token> tokens(counted(count_tokens(table(), text)));
    CHECK(counted(tokenize(table(), text, std::span(tokens))) == tokens.size());
    return tokens;
  }

  std::string decoded(const Ids& ids, const DecodeOptions& options = {}) const {
    std::string text(counted(decoded_size(table(), ids, options)), '\0');
    CHECK(counted(decode(table(), ids, text, options)) == text.size());
    return text;
  }

 private:
  const schema::Tokenizer& stored() const {
    return *flatbuffers::GetRoot<schema::Tokenizer>(builder_.GetBufferPointer());
  }

  flatbuffers::FlatBufferBuilder builder_;
};

inline uint32_t crc32(std::string_view text) {
  uint32_t crc = UINT32_MAX;
  for (const unsigned char byte : text) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320 : 0);
  }
  return ~crc;
}

inline void check_failure(const Status& status, Code code, const std::string& message) {
  CHECK(status.code() == code);
  CHECK_THAT(status.message(), Catch::Matchers::ContainsSubstring(message));
}

}  // namespace enc8::text::testing
