#pragma once

#include <cstddef>
#include <cstdint>

#include "text/lattice.h"
#include "text/word.h"

namespace enc8::text {

// Unigram's best path through a word of any length, in linear time and a fixed amount of memory.
//
// The path is traced back within a window, from the word's end if that is in view. Otherwise the lattice
// stops at a checkpoint near the window's end, and a copy of it scouts ahead until all paths have the same
// anchor there. That is usually a few characters on, but it may be the word's end: how "aaaa..." begins
// depends on its length.
//
// The time is linear because the paths that lose are then ruled out, and no later scout waits for them. So at
// any place in the word, each open node holds up one scout at most, and there are no more open nodes than the
// longest piece has characters. A run of one letter is read twice.
class Unigram {
 public:
  // Consumes the next piece of a word that is not done. Unknown characters in a row are one piece.
  Spelled take(const Table& table, Word& word);

 private:
  Spelled peek(const Table& table, Word& word);
  void cut(const Table& table, const Word& word);

  Cuts cuts_;
  Lattice lattice_;
  uint8_t lead_ = 0;  // how far the lattice is past the last cut, in bytes
};

}  // namespace enc8::text
