#pragma once

#include <catch_amalgamated.hpp>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "convert/word_piece.h"
#include "support/data.h"
#include "text/encode.h"
#include "text/table.h"
#include "vocabulary/vocabulary.h"

namespace enc8::text::testing {

// Written by tests/scripts/make_tokenizers.py, for a model of these sizes.
inline std::filesystem::path fixture(const char* name) {
  return data_path("tokenizers" / std::filesystem::path(name));
}
inline constexpr size_t kVocabulary = 128;
inline constexpr size_t kPositions = 48;

inline constexpr TextOptions kTruncate = {.truncate = true};

using Ids = std::vector<int32_t>;

inline tools::Vocabulary read_vocabulary(const std::filesystem::path& path, size_t positions = kPositions) {
  tools::Folder folder(path);
  return tools::read_vocabulary(folder, {kVocabulary, positions});
}

inline schema::WordPieceT read_table(const std::filesystem::path& folder) {
  tools::Vocabulary vocabulary = read_vocabulary(folder);
  INFO(vocabulary.description);
  REQUIRE(vocabulary.table);
  return tools::word_piece_table(*vocabulary.table);
}

// A table as a model file holds it.
class Packed {
 public:
  explicit Packed(const schema::WordPieceT& table) {
    builder_.Finish(schema::WordPiece::Pack(builder_, &table));
  }

  Table table() const {
    return Table::view(*flatbuffers::GetRoot<schema::WordPiece>(builder_.GetBufferPointer()));
  }
  Status verify() const { return table().verify(kVocabulary, kPositions); }

  Ids ids(std::string_view text, size_t capacity = 2 * kPositions) const {
    Ids ids(capacity);
    const Result<size_t> count = encode(table(), text, ids, kTruncate);
    INFO(count.status().message());
    REQUIRE(count.ok());
    ids.resize(*count);
    return ids;
  }

 private:
  flatbuffers::FlatBufferBuilder builder_;
};

inline void check_failure(const Status& status, Code code, const std::string& message) {
  CHECK(status.code() == code);
  CHECK_THAT(status.message(), Catch::Matchers::ContainsSubstring(message));
}

}  // namespace enc8::text::testing
