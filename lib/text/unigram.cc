#include "text/unigram.h"

#include <array>
#include <optional>
#include <string_view>

namespace enc8::text {
namespace {

// The anchor of the word's best path, for a lattice whose checkpoint is `offset` bytes into the window.
[[gnu::noinline]] uint8_t scout(const Table& table, const Word& word, size_t offset, const Lattice& start) {
  // Comparing the anchors costs as much as several steps.
  constexpr size_t kStepsPerComparison = 16;

  Word ahead = word;
  ahead.consume(offset);
  Lattice lattice = start;
  for (size_t steps = 1; !ahead.done(); ++steps) {
    if (ahead.bytes().size() < kMaxUnigramBytes) ahead.refill();
    ahead.consume(lattice.advance(table, ahead.bytes()));
    if (steps % kStepsPerComparison != 0) continue;
    if (const std::optional<uint8_t> anchor = lattice.common_anchor()) return *anchor;
  }
  return lattice.anchor();
}

}  // namespace

Spelled Unigram::take(const Table& table, Word& word) {
  Spelled taken;
  do {
    const Spelled piece = peek(table, word);
    if (taken.length > 0 && piece.id != table.unknown_id) break;
    taken = {piece.id, taken.length + piece.length};
    cuts_.skip(static_cast<size_t>(piece.length));
    word.consume(static_cast<size_t>(piece.length));
  } while (taken.id == table.unknown_id && !word.done());
  return taken;
}

Spelled Unigram::peek(const Table& table, Word& word) {
  if (cuts_.empty()) {
    word.refill();
    cut(table, word);
  }
  const size_t length = cuts_.next_length();
  return {table.pieces.find({word.bytes().data(), length}).value_or(table.unknown_id), length};
}

// Cuts all of the window if the word ends in it, and otherwise most of it.
[[gnu::noinline]] void Unigram::cut(const Table& table, const Word& word) {
  // One piece must be in view at each step. With room for another, few scouts have to refill their window.
  constexpr size_t kMargin = 2 * kMaxUnigramBytes;
  static_assert(Word::kFullBytes > kMargin + kMaxUnigramBytes, "each call must get further");

  const std::string_view bytes = word.bytes();
  const size_t stop = bytes.size() - (word.end_in_view() ? 0 : kMargin);
  std::array<uint8_t, kWindowBytes + 1> lengths;
  size_t offset = lead_;
  while (offset < stop) {
    offset += lattice_.advance(table, {bytes.data() + offset, bytes.size() - offset});
    lengths[offset] = lattice_.length();
  }

  if (word.end_in_view()) {
    lattice_.end_word();
    lead_ = 0;
  } else {
    lattice_.checkpoint();
    lead_ = scout(table, word, offset, lattice_);
    lattice_.keep_only(lead_);
  }

  cuts_.clear();
  cuts_.give_until(offset - lead_);
  for (size_t node = offset - lead_; node > 0; node -= lengths[node]) cuts_.set(node);
}

}  // namespace enc8::text
