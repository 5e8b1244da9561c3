// Feeds the tokenizer a hostile table and a hostile text.
//
// An input is a Header, a FlatBuffer whose root is a WordPiece, then the text.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "text/encode.h"
#include "text/table.h"
#include "tokenizers_generated.h"

namespace enc8::text {
namespace {

constexpr int32_t kVocabulary = 1 << 16;
constexpr size_t kPositions = 512;
constexpr TextOptions kTruncate = {.truncate = true};

struct Header {
  uint16_t table_size;
  uint8_t capacity;  // of the ids
  uint8_t split;     // where the second text of the pair begins
};

void require(bool condition) {
  if (!condition) std::abort();
}

void check_ids(const Table& table, std::span<const int32_t> ids, size_t count) {
  require(count >= 2 && count <= std::min(ids.size(), table.max_tokens));
  for (const int32_t id : ids.first(count)) require(id >= 0 && id < kVocabulary);
}

void check_text(const Table& table, std::string_view text, size_t capacity) {
  std::vector<int32_t> ids(capacity);
  const Result<size_t> count = encode(table, text, ids, kTruncate);
  if (count) check_ids(table, ids, *count);

  // Less room only ever cuts off the end.
  std::vector<int32_t> all_ids(kPositions);
  const Result<size_t> all_count = encode(table, text, all_ids, kTruncate);
  if (!all_count || capacity < 2) return;
  require(count && *count == std::min(*all_count, capacity));
  for (size_t i = 0; i + 1 < *count; ++i) require(ids[i] == all_ids[i]);

  // Unasked, nothing is cut.
  const Result<size_t> whole = encode(table, text, ids);
  if (whole) require(*whole == *all_count);
}

void check_pair(const Table& table, std::string_view first, std::string_view second, size_t capacity) {
  std::vector<int32_t> ids(capacity);
  std::vector<int32_t> types(capacity);
  const Result<size_t> count = encode_pair(table, first, second, ids, types, kTruncate);
  if (!count) return;
  check_ids(table, ids, *count);
  types.resize(*count);
  require(types.front() == 0 && types.back() == (table.passes_token_types ? 1 : 0) &&
          std::is_sorted(types.begin(), types.end()));

  // A pair that fits has the same ids whether or not it may be cut.
  std::vector<int32_t> whole_ids(capacity);
  if (encode_pair(table, first, second, whole_ids, {})) require(whole_ids == ids);
}

void fuzz(std::span<const uint8_t> input) {
  Header header{};
  if (input.size() < sizeof header) return;
  std::memcpy(&header, input.data(), sizeof header);
  input = input.subspan(sizeof header);
  if (input.size() < header.table_size) return;

  // A copy, so that it is aligned and a read past its end is caught.
  const std::vector<uint8_t> bytes(input.begin(), input.begin() + header.table_size);
  if (!flatbuffers::Verifier(bytes.data(), bytes.size()).VerifyBuffer<schema::WordPiece>()) return;
  const Table table = Table::view(*flatbuffers::GetRoot<schema::WordPiece>(bytes.data()));
  if (!table.verify(kVocabulary, kPositions)) return;

  input = input.subspan(header.table_size);
  const std::string_view text(reinterpret_cast<const char*>(input.data()), input.size());
  const size_t split = std::min<size_t>(header.split, text.size());
  check_text(table, text, header.capacity);
  check_pair(table, text.substr(0, split), text.substr(split), header.capacity);
}

}  // namespace
}  // namespace enc8::text

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  enc8::text::fuzz({data, size});
  return 0;
}
