#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "text/splitter.h"

namespace enc8::text {

// A token of a word, and how many of the word's bytes it spells.
struct Spelled {
  uint32_t id = 0;
  uint64_t length = 0;
};

// A window on the bytes of one word after another. A word can be of any length.
class Word {
 public:
  // A word that is not all in view fills at least this much of the window, once it is refilled.
  static constexpr size_t kFullBytes = kWindowBytes - kMaxUtf8Bytes + 1;

  Word(const Table& table, std::string_view text) : text_(table, text), ahead_(text_.next()) {}

  // Once done(), moves on. Returns the next word's first character, or what comes in place of a word.
  Symbol start();

  // What is in view and not yet consumed.
  std::string_view bytes() const { return {bytes_.data() + begin_, end_ - begin_}; }
  void consume(size_t count) { begin_ += count; }
  void refill();

  bool end_in_view() const { return ahead_.starts_word || !ahead_.is_character(); }
  bool done() const { return begin_ == end_ && end_in_view(); }
  // What follows the bytes in view.
  const Symbol& ahead() const { return ahead_; }

 private:
  void append();

  Splitter text_;
  Symbol ahead_;
  std::array<char, kWindowBytes> bytes_{};
  size_t begin_ = 0;
  size_t end_ = 0;
};

// Where pieces start and end in a window, kept until they are asked for.
class Cuts {
 public:
  void clear() { *this = {}; }
  void set(size_t offset, bool cut = true) { cuts_[offset] = cut; }
  // Only the pieces that start before `offset` are given. The last needs its end set too.
  void give_until(size_t offset) { limit_ = offset; }

  // The nearest cuts on either side. There must be one.
  size_t after(size_t offset) const {
    do ++offset;
    while (!cuts_[offset]);
    return offset;
  }
  size_t before(size_t offset) const {
    do --offset;
    while (!cuts_[offset]);
    return offset;
  }

  bool empty() const { return given_ >= limit_; }
  size_t next_length() const { return after(given_) - given_; }
  void skip(size_t length) { given_ += length; }

 private:
  std::bitset<kWindowBytes + 1> cuts_;
  size_t given_ = 0;
  size_t limit_ = 0;
};

}  // namespace enc8::text
