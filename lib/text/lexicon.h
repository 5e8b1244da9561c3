#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "enc8/status.h"
#include "text/string_list.h"
#include "text/symbol.h"

namespace enc8::text {

// A view of sorted strings and their ids: see Lexicon in schema/tokenizers.fbs. It serves as a trie: each
// character narrows the range of strings that begin with what has been read.
class Lexicon {
 public:
  static constexpr size_t kInitialsBytes = 32;

  Lexicon() = default;
  Lexicon(StringList strings, std::span<const uint32_t> ids, std::span<const uint32_t> by_id,
          std::span<const uint8_t> initials)
      : strings_(strings), ids_(ids), by_id_(by_id), initials_(initials) {}

  // Must pass before a search. Messages call the lexicon `name`.
  Status verify(const char* name, size_t vocabulary, size_t max_bytes) const;

  std::optional<std::string_view> string_of(uint32_t id) const;

  // Removes the longest string that `text` starts with and returns its id, or leaves the text alone.
  std::optional<uint32_t> take_longest_prefix(std::string_view& text) const;

  // Rules out most places in a text without a search.
  bool may_start(char32_t c) const {
    return initials_.empty() ? !ids_.empty() : (initials_[c / 8 % kInitialsBytes] >> c % 8 & 1) != 0;
  }

  // The token of the longest string that begins with `first` and goes on at `cursor`, which is moved past it.
  template <class Cursor>
  std::optional<Symbol> take_longest(const Symbol& first, Cursor& cursor) const {
    Candidates candidates{.end = ids_.size()};
    if (!narrow(candidates, first)) return {};
    std::optional<Symbol> token;
    Cursor ahead = cursor;
    Symbol last = first;
    do {
      if (strings_[candidates.begin].size() == candidates.matched) {
        token = {
            .kind = Symbol::kToken, .value = ids_[candidates.begin], .start = first.start, .end = last.end};
        cursor = ahead;
      }
      last = ahead.next();
    } while (narrow(candidates, last));
    return token;
  }

 private:
  // The strings whose first `matched` bytes are those read so far. One that has no more comes first.
  struct Candidates {
    size_t begin = 0;
    size_t end = 0;
    size_t matched = 0;
  };

  // False if no candidate goes on with `symbol`.
  bool narrow(Candidates& candidates, const Symbol& symbol) const;
  size_t first_reaching(const Candidates& candidates, unsigned byte) const;

  StringList strings_;
  std::span<const uint32_t> ids_;
  std::span<const uint32_t> by_id_;
  std::span<const uint8_t> initials_;
};

}  // namespace enc8::text
