#include "text/encode.h"

#include <algorithm>

#include "base/fail.h"

namespace enc8::text {
namespace {

using detail::fail;

// How many tokens of text fit beside the special ones.
Result<size_t> room_for_text(const Table& table, size_t capacity, size_t specials) {
  if (capacity < specials) {
    return fail(Code::kBadArgument, "ids has room for {}, and the special tokens alone are {}", capacity,
                specials);
  }
  return std::min(capacity, table.max_tokens) - specials;
}

void append(const SpecialIds& special, std::span<int32_t> ids, size_t& count) {
  for (const int32_t id : special) ids[count++] = id;
}

// Appends at most `limit` tokens to the `count` ids that there are. Returns false if tokens are left over
// and may not be cut.
[[gnu::noinline]] Result<bool> append_text(const Table& table, const char* name, std::string_view text,
                                           size_t limit, const TextOptions& options, std::span<int32_t> ids,
                                           size_t& count) {
  TokenStream tokens(table, text, TokenStream::kWithoutOffsets);
  for (size_t length = 0; length < limit || !options.truncate; ++length) {
    const std::optional<Token> token = tokens.next();
    if (!token) break;
    if (length == limit) return false;
    ids[count++] = token->id;
  }
  ENC8_TRY(tokens.status(name));
  return true;
}

// How many tokens the first text may have under Hugging Face's "longest_first": the shorter text gets up to
// half of the room, rounded down, and the longer gets the rest. On a tie the first counts as the shorter.
[[gnu::noinline]] Result<size_t> share_of_first(const Table& table, std::string_view first,
                                                std::string_view second, size_t room) {
  TokenStream first_tokens(table, first, TokenStream::kWithoutOffsets);
  TokenStream second_tokens(table, second, TokenStream::kWithoutOffsets);
  for (size_t length = 0;; ++length) {
    // With an odd room it matters which text is longer, however long both are.
    if (room % 2 == 0 && length == room / 2) return length;

    const bool first_ended = !first_tokens.next();
    const bool second_ended = !second_tokens.next();
    if (!first_ended && !second_ended) continue;
    ENC8_TRY(first_tokens.status("the first text"));
    ENC8_TRY(second_tokens.status("the second text"));
    return first_ended ? std::min(length, room / 2) : room - std::min(length, room / 2);
  }
}

}  // namespace

Status too_long(const char* name, size_t limit) {
  return fail(Code::kOverLimit, "{} is longer than the limit of {} tokens; shorten it, or ask to truncate",
              name, limit);
}

Result<size_t> encode(const Table& table, std::string_view text, std::span<int32_t> ids,
                      const TextOptions& options) {
  const Frame& frame = table.frame;
  const Result<size_t> room = room_for_text(table, ids.size(), frame.size_for_text());
  if (!room) return room.status();

  size_t count = 0;
  append(frame.opening, ids, count);
  const Result<bool> fits = append_text(table, "the text", text, *room, options, ids, count);
  ENC8_TRY(fits.status());
  if (!*fits) return too_long("the text", *room + frame.size_for_text());
  append(frame.closing, ids, count);
  return count;
}

Result<size_t> encode_pair(const Table& table, std::string_view first, std::string_view second,
                           std::span<int32_t> ids, std::span<int32_t> types, const TextOptions& options) {
  if (!types.empty() && types.size() != ids.size()) {
    return fail(Code::kBadArgument, "types has room for {} and ids for {}", types.size(), ids.size());
  }
  const Frame& frame = table.frame;
  const Result<size_t> room = room_for_text(table, ids.size(), frame.size_for_pair());
  if (!room) return room.status();
  const Result<size_t> share = options.truncate ? share_of_first(table, first, second, *room) : room;
  if (!share) return share.status();

  size_t count = 0;
  append(frame.opening, ids, count);
  Result<bool> fits = append_text(table, "the first text", first, *share, options, ids, count);
  const size_t room_left = *room - (count - frame.opening.size());
  append(frame.between, ids, count);
  const size_t first_count = count;
  if (fits && *fits) fits = append_text(table, "the second text", second, room_left, options, ids, count);
  ENC8_TRY(fits.status());
  if (!*fits) return too_long("the pair", *room + frame.size_for_pair());
  append(frame.closing, ids, count);

  for (size_t i = 0; i < std::min(count, types.size()); ++i)
    types[i] = i < first_count ? 0 : frame.second_type;
  return count;
}

Result<size_t> count_tokens(const Table& table, std::string_view text) {
  TokenStream tokens(table, text, TokenStream::kWithoutOffsets);
  size_t count = 0;
  while (tokens.next()) ++count;
  ENC8_TRY(tokens.status());
  return count;
}

}  // namespace enc8::text
