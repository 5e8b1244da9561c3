#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "text/source.h"

namespace enc8::text {

// Takes the steps of BERT's normalization, NFC or NFKC that concern one character at a time.
class Expander {
 public:
  Expander(const Table& table, std::string_view text);

  const Symbol& current() const { return current_; }
  void advance();

 private:
  void expand(char32_t c);

  const Table* table_;
  Source text_;
  Symbol current_;
  // What the last character became: at most its decomposition between two spaces.
  std::array<char32_t, kMaxDecomposition + 2> characters_{};
  size_t count_ = 0;
  size_t given_ = 0;
};

// All of BERT's normalization, and the first half of NFC and NFKC.
//
// After decomposing, each run of combining characters is sorted by class. BERT then drops the nonspacing
// marks, which leaves few. A run can be of any length: it is sorted by reading it again for each class that
// survives in it, of which Unicode has 55.
class Decomposer {
 public:
  Decomposer(const Table& table, std::string_view text);

  Symbol next();

 private:
  static constexpr int kNoClass = 256;

  Expander source_;
  Expander run_;               // at the first survivor of the run that is being sorted
  int wanted_class_ = 0;       // what this reading of the run lets through
  int next_class_ = kNoClass;  // the lowest above it that has been passed over
  bool sorts_;
  bool strip_accents_;
};

}  // namespace enc8::text
