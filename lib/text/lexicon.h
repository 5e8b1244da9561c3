#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "enc8/status.h"
#include "text/symbol.h"

namespace enc8::schema {
struct Lexicon;
}

namespace enc8::text {

// A view of sorted strings and their ids. It serves as a trie: each character narrows the range of strings
// that begin with what has been read.
class Lexicon {
 public:
  Lexicon() = default;
  explicit Lexicon(const schema::Lexicon* lexicon);

  // Must pass before a search. Messages call the lexicon `name`.
  Status verify(const char* name, size_t vocabulary, size_t max_bytes) const;

  // Removes the longest string that `text` starts with and returns its id, or leaves the text alone.
  std::optional<uint32_t> take_longest_prefix(std::string_view& text) const;

  // False if no string starts as `text` does. It rules out most places in a text without a search.
  bool may_start(std::string_view text) const {
    if (ids_.empty() || text.empty()) return false;
    const auto first_byte = [](std::string_view bytes) { return static_cast<unsigned char>(bytes[0]); };
    return first_byte(text) >= first_byte(string(0)) &&
           first_byte(text) <= first_byte(string(ids_.size() - 1));
  }

  // Moves `cursor` past the longest string that comes next and returns its id, or leaves the cursor alone.
  template <class Cursor>
  std::optional<uint32_t> take_longest(Cursor& cursor, size_t* end = nullptr) const {
    if (ids_.empty()) return {};
    std::optional<uint32_t> id;
    Candidates candidates{.end = ids_.size()};
    Symbol symbol;
    for (Cursor ahead = cursor; narrow(candidates, symbol = ahead.next());) {
      if (string(candidates.begin).size() == candidates.matched) {
        id = ids_[candidates.begin];
        cursor = ahead;
        if (end) *end = symbol.end;
      }
    }
    return id;
  }

 private:
  // The strings whose first `matched` bytes are those read so far. One that has no more comes first.
  struct Candidates {
    size_t begin = 0;
    size_t end = 0;
    size_t matched = 0;
  };

  std::string_view string(size_t index) const {
    const size_t start = index == 0 ? 0 : ends_[index - 1];
    return {text_.data() + start, ends_[index] - start};
  }

  // False if no candidate goes on with `symbol`.
  bool narrow(Candidates& candidates, Symbol symbol) const;
  size_t first_reaching(const Candidates& candidates, unsigned byte) const;

  std::span<const char> text_;
  std::span<const uint32_t> ends_;
  std::span<const uint32_t> ids_;
};

}  // namespace enc8::text
