// Feeds the tokenizer a hostile table and a hostile text.
//
// An input is a Header, a FlatBuffer whose root is a Tokenizer, then the text.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/decode.h"
#include "text/encode.h"
#include "text/table.h"
#include "tokenizers_generated.h"

namespace enc8::text {
namespace {

constexpr int32_t kVocabulary = 1 << 16;
constexpr size_t kPositions = 512;
constexpr TextOptions kTruncate = {.truncate = true};

using Ids = std::vector<int32_t>;

struct Header {
  uint16_t table_size;
  uint8_t capacity;  // of the ids
  uint8_t split;     // where the second text of the pair begins
};

void require(bool condition) {
  if (!condition) std::abort();
}

void check_ids(const Table& table, std::span<const int32_t> ids, size_t count) {
  require(count >= table.frame.size_for_text() && count <= std::min(ids.size(), table.max_tokens));
  for (const int32_t id : ids.first(count)) require(id >= 0 && id < kVocabulary);
}

void check_text(const Table& table, std::string_view text, size_t capacity) {
  Ids ids(capacity);
  const Result<size_t> count = encode(table, text, ids, kTruncate);
  if (count) check_ids(table, ids, *count);

  // Less room only ever cuts off the end.
  Ids all_ids(kPositions);
  const Result<size_t> all_count = encode(table, text, all_ids, kTruncate);
  if (!all_count || capacity < table.frame.size_for_text()) return;
  require(count && *count == std::min(*all_count, capacity));
  for (size_t i = 0; i + table.frame.closing.size() < *count; ++i) require(ids[i] == all_ids[i]);

  // Unasked, nothing is cut.
  const Result<size_t> whole = encode(table, text, ids);
  if (whole) require(*whole == *all_count);
}

void check_pair(const Table& table, std::string_view first, std::string_view second, size_t capacity) {
  Ids ids(capacity);
  Ids types(capacity);
  const Result<size_t> count = encode_pair(table, first, second, ids, types, kTruncate);
  if (!count) return;
  check_ids(table, ids, *count);
  types.resize(*count);
  require(std::is_sorted(types.begin(), types.end()) && types.front() >= 0 &&
          types.back() <= table.frame.second_type);

  // A pair that fits has the same ids whether or not it may be cut.
  Ids whole_ids(capacity);
  if (encode_pair(table, first, second, whole_ids, {})) require(whole_ids == ids);
}

bool is_utf8(std::string_view text) {
  Utf8Cursor cursor(text);
  while (cursor.next().is_character()) continue;
  return cursor.offset() == text.size();
}

void check_decoding(const Table& table, const Ids& ids) {
  for (const bool keep_special : {false, true}) {
    const Result<size_t> size = decoded_size(table, ids, {keep_special});
    if (!size) continue;
    std::vector<char> text(*size);
    require(decode(table, ids, text, {keep_special}).ok() && is_utf8({text.data(), text.size()}));
    if (!text.empty()) require(!decode(table, ids, std::span(text).subspan(1), {keep_special}));
  }
}

// Every token covers whole characters of the text, and finding that out changes no id.
void check_tokens(const Table& table, std::string_view text) {
  TokenStream located(table, text);
  TokenStream plain(table, text, TokenStream::kWithoutOffsets);
  Ids ids;
  while (const std::optional<Token> token = located.next()) {
    require(token->id >= 0 && token->id < kVocabulary && token->id == plain.next().value_or(Token{-1}).id);
    require(token->start <= token->end && token->end <= text.size() && (token->starts_word || !ids.empty()));
    require(is_utf8(text.substr(token->start, token->end - token->start)));
    ids.push_back(token->id);
  }
  require(!plain.next() && located.status().ok() == is_utf8(text));
  check_decoding(table, ids);
}

void fuzz(std::span<const uint8_t> input) {
  Header header{};
  if (input.size() < sizeof header) return;
  std::memcpy(&header, input.data(), sizeof header);
  input = input.subspan(sizeof header);
  if (input.size() < header.table_size) return;

  // A copy, so that it is aligned and a read past its end is caught.
  const std::vector<uint8_t> bytes(input.begin(), input.begin() + header.table_size);
  if (!flatbuffers::Verifier(bytes.data(), bytes.size()).VerifyBuffer<schema::Tokenizer>()) return;
  const auto& stored = *flatbuffers::GetRoot<schema::Tokenizer>(bytes.data());
  if (!Table::verify(stored, kVocabulary, kPositions)) return;
  const Table table = Table::view(stored);

  input = input.subspan(header.table_size);
  const std::string_view text(reinterpret_cast<const char*>(input.data()), input.size());
  const size_t split = std::min<size_t>(header.split, text.size());
  check_text(table, text, header.capacity);
  check_pair(table, text.substr(0, split), text.substr(split), header.capacity);
  check_tokens(table, text);
  check_decoding(table, Ids(input.begin(), input.end()));

  // Now and then, with a word that may be longer than a window.
  if (header.capacity % 8 != 7 || split == 0) return;
  std::string longer;
  while (longer.size() < 3 * kWindowBytes) longer += text.substr(0, split);
  check_tokens(table, longer.append(text));
}

}  // namespace
}  // namespace enc8::text

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  enc8::text::fuzz({data, size});
  return 0;
}
