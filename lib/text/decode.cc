#include "text/decode.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "base/fail.h"
#include "text/unicode.h"

namespace enc8::text {
namespace {

using detail::fail;

// Writes what fits, and counts it all. As Unicode recommends, U+FFFD takes the place of each longest run of
// bytes that only begins a character, and of each byte that cannot begin one.
class Utf8Writer {
 public:
  explicit Utf8Writer(std::span<char> out) : out_(out) {}

  void append(std::string_view bytes) {
    for (const char byte : bytes) {
      if (held_count_ > 0 && !goes_on(byte)) give_up();
      held_[held_count_++] = byte;
      if (!is_lead(held_[0])) {
        give_up();
      } else if (held_count_ == utf8_length_from(held_[0])) {
        write({held_.data(), std::exchange(held_count_, 0)});
      }
    }
  }

  uint64_t finish() {
    if (held_count_ > 0) give_up();
    return size_;
  }

 private:
  static bool is_lead(unsigned char byte) { return byte < 0x80 || (byte >= 0xC2 && byte <= 0xF4); }

  // The second byte rules out overlong forms, surrogates, and values past U+10FFFF.
  bool goes_on(unsigned char byte) const {
    const unsigned lead = held_count_ == 1 ? static_cast<unsigned char>(held_[0]) : 0;
    return byte >= (lead == 0xE0   ? 0xA0
                    : lead == 0xF0 ? 0x90
                                   : 0x80) &&
           byte <= (lead == 0xED   ? 0x9F
                    : lead == 0xF4 ? 0x8F
                                   : 0xBF);
  }

  void give_up() {
    write("\xEF\xBF\xBD");
    held_count_ = 0;
  }

  void write(std::string_view bytes) {
    for (const char byte : bytes) {
      if (size_ < out_.size()) out_[static_cast<size_t>(size_)] = byte;
      ++size_;
    }
  }

  std::span<char> out_;
  uint64_t size_ = 0;
  std::array<char, kMaxUtf8Bytes> held_{};
  size_t held_count_ = 0;
};

struct Spelling {
  std::string_view bytes;
  bool needs_space = false;  // unless it comes first
};

bool clings(std::string_view word) {
  static constexpr std::string_view kClinging[] = {".", "?", "!", ",", "n't", "'m", "'s", "'ve", "'re"};
  return std::ranges::any_of(kClinging, [&](std::string_view start) { return word.starts_with(start); });
}

std::optional<Spelling> spelling_of(const Table& table, uint32_t id) {
  if (table.kind != Kind::kWordPiece) {
    const StringList& pieces = table.pieces.strings;
    if (id >= pieces.size() || pieces[id].empty()) return {};
    return Spelling{pieces[id]};
  }
  if (const auto later = table.later_pieces.string_of(id)) return Spelling{*later};
  for (const Lexicon* words : {&table.verbatim_tokens, &table.normalized_tokens, &table.first_pieces}) {
    if (const auto word = words->string_of(id)) return Spelling{*word, !clings(*word)};
  }
  return {};
}

bool is_special(const Table& table, uint32_t id) {
  if (table.special_ids.empty()) return table.verbatim_tokens.string_of(id).has_value();
  return std::ranges::binary_search(table.special_ids, id);
}

// Returns the size of the whole text, of which `text` gets what fits.
Result<size_t> write_text(const Table& table, std::span<const int32_t> ids, std::span<char> text,
                          const DecodeOptions& options) {
  Utf8Writer writer(text);
  bool first = true;
  for (size_t i = 0; i < ids.size(); ++i) {
    const auto id = static_cast<uint32_t>(ids[i]);
    if (!options.keep_special && is_special(table, id)) continue;
    std::optional<Spelling> spelling = spelling_of(table, id);
    if (!spelling) return fail(Code::kBadArgument, "ids[{}] is {}, which is no token's id", i, ids[i]);

    if (spelling->needs_space && !first) writer.append(" ");
    if (first && table.kind == Kind::kUnigram && table.add_prefix_space) {
      while (spelling->bytes.starts_with(' ')) spelling->bytes.remove_prefix(1);
    }
    writer.append(spelling->bytes);
    first = false;
  }
  const uint64_t size = writer.finish();
  if (!std::in_range<size_t>(size)) return fail(Code::kOverLimit, "the text would have {} bytes", size);
  return static_cast<size_t>(size);
}

}  // namespace

Result<size_t> decode(const Table& table, std::span<const int32_t> ids, std::span<char> text,
                      const DecodeOptions& options) {
  const Result<size_t> size = write_text(table, ids, text, options);
  if (size && *size > text.size()) {
    return fail(Code::kOverLimit, "text has room for {} bytes, and needs {}", text.size(), *size);
  }
  return size;
}

Result<size_t> decoded_size(const Table& table, std::span<const int32_t> ids, const DecodeOptions& options) {
  return write_text(table, ids, {}, options);
}

}  // namespace enc8::text
