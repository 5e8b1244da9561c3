#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "text/symbol.h"
#include "text/table.h"
#include "text/unicode.h"

namespace enc8::text {

// Picks out the verbatim tokens, and takes the steps of normalization that concern one character at a time.
class Expander {
 public:
  Expander(const Table& table, std::string_view text);

  Symbol current() const {
    return count_ > 0 ? Symbol{Symbol::kCharacter, characters_[index_], other_.start, other_.end} : other_;
  }
  void advance();

 private:
  void read();
  void expand(char32_t c);
  void append(char32_t c);

  const Table* table_;
  Utf8Cursor text_;
  // What the last character became: at most its decomposition between two spaces.
  std::array<char32_t, kMaxDecomposition + 2> characters_{};
  size_t count_ = 0;
  size_t index_ = 0;
  Symbol other_;  // current while there are no characters
};

// The normalized characters of a text, with its verbatim tokens in their places.
//
// To strip accents is to decompose, sort each run of combining characters by class, and drop the nonspacing
// marks. A few combining characters survive that, so their order matters. A run can be of any length: it is
// sorted by reading it again for each class that survives in it, of which there are at most six.
class Normalizer {
 public:
  Normalizer(const Table& table, std::string_view text)
      : source_(table, text), run_(source_), strip_accents_(table.strip_accents) {}

  Symbol next();

 private:
  static constexpr int kNoClass = 256;

  Expander source_;
  Expander run_;               // at the first survivor of the run that is being sorted
  int wanted_class_ = 0;       // what this reading of the run lets through
  int next_class_ = kNoClass;  // the lowest above it that has been passed over
  bool strip_accents_;
};

}  // namespace enc8::text
