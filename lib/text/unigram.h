#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "text/word.h"

namespace enc8::text {

// Unigram's best path through a word of any length, in a fixed amount of memory.
//
// The path is traced back within the window, from any node that is known to be on it. That is the word's end,
// or a node that no piece reaches over. If the window has neither, a scout reads on until all paths agree,
// and leaves waypoints on the way. They may never agree: how "aaaa..." begins depends on its length. Then the
// scout reads to the end, and each stretch between its waypoints is scouted in turn, which takes one more
// reading of the word for each factor of at least 16 in its length.
class Unigram {
 public:
  // Consumes the next piece of a word that is not done. Unknown characters in a row are one piece.
  Spelled take(const Table& table, Word& word, bool first);

 private:
  Spelled peek(const Table& table, Word& word);
  bool trace(const Table& table, const Word& word);
  void scout(const Table& table, const Word& word);
  uint64_t distance_to_waypoint() const;
  void add_waypoint(uint64_t distance);

  Cuts cuts_;
  // Where the cuts end, in bytes of all words so far, and the path's score there.
  uint64_t offset_ = 0;
  double score_ = 0;
  // Offsets of nodes on the path, the nearest last. One that is dropped for lack of room is found again.
  std::array<uint64_t, 96> waypoints_{};
  size_t waypoint_count_ = 0;
};

}  // namespace enc8::text
