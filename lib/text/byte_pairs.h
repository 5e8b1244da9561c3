#pragma once

#include "text/word.h"

namespace enc8::text {

// Byte-level BPE, a window at a time.
//
// What lies beyond a window can change how its end is merged. That change spreads to the left only through
// merges of ever higher rank, so the converter can work out how far it may get: Settings::lookahead. Pieces
// that start before that are final, and merging the rest of the word from there gives the rest of its pieces.
class BytePairs {
 public:
  // Consumes the next piece of a word that is not done.
  Spelled take(const Table& table, Word& word, bool first);

 private:
  Cuts cuts_;
};

}  // namespace enc8::text
