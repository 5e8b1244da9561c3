#include "text/unigram.h"

#include <algorithm>

#include "text/lattice.h"

namespace enc8::text {
namespace {

// Checkpoints of a lattice, spread evenly over what it has read.
class Checkpoints {
 public:
  bool due(const Lattice& lattice) const {
    return lattice.offset() >= (count_ > 0 ? offsets_[count_ - 1] : 0) + spacing_;
  }

  // Returns whether all paths have the same past, up to an earlier checkpoint.
  bool add(Lattice& lattice) {
    if (count_ == kCapacity) drop_every_other();
    offsets_[count_] = lattice.offset();
    const bool agreed = lattice.checkpoint(links_[count_]);
    return ++count_ > 1 && agreed;
  }

  // Removes the last. For a path with `anchor` there, returns its node's offset and steps the anchor back.
  uint64_t pop(uint8_t& anchor) {
    --count_;
    const uint64_t node = offsets_[count_] + anchor;
    anchor = links_[count_][anchor];
    return node;
  }

  bool empty() const { return count_ == 0; }

 private:
  static constexpr size_t kCapacity = 32;

  void drop_every_other() {
    count_ /= 2;
    spacing_ *= 2;
    for (size_t i = 0; i < count_; ++i) {
      Lattice::Links joined = links_[2 * i + 1];
      for (uint8_t& anchor : joined) anchor = links_[2 * i][anchor];
      links_[i] = joined;
      offsets_[i] = offsets_[2 * i + 1];
    }
  }

  // At first, the path's nodes at two checkpoints in a row are within a window.
  uint64_t spacing_ = kWindowBytes - 2 * kMaxUnigramBytes;
  size_t count_ = 0;
  std::array<uint64_t, kCapacity> offsets_;
  std::array<Lattice::Links, kCapacity> links_;
};

}  // namespace

Spelled Unigram::take(const Table& table, Word& word, bool first) {
  if (first) score_ = 0;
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
    while (!trace(table, word)) scout(table, word);
  }
  const size_t length = cuts_.next_length();
  return {table.pieces.find({word.bytes().data(), length}).value_or(table.unknown_id), length};
}

// Cuts the window up to its last node that is known to be on the path, if it has one.
[[gnu::noinline]] bool Unigram::trace(const Table& table, const Word& word) {
  std::string_view bytes = word.bytes();
  const uint64_t distance = distance_to_waypoint();
  const bool end_known = word.end_in_view() || distance <= bytes.size();
  if (distance < bytes.size()) bytes.remove_suffix(bytes.size() - static_cast<size_t>(distance));

  Lattice lattice(table, score_);
  std::array<uint8_t, kWindowBytes + 1> lengths;
  size_t known = 0;
  for (size_t offset = 0; offset + (end_known ? 0 : kMaxUnigramBytes) < bytes.size();) {
    offset += lattice.advance({bytes.data() + offset, bytes.size() - offset});
    lengths[offset] = lattice.length();
    if (lattice.is_bottleneck()) {
      known = offset;
      score_ = lattice.score();
    }
  }

  cuts_.clear();
  for (size_t offset = known; offset > 0; offset -= lengths[offset]) cuts_.set(offset);
  cuts_.give_until(known);
  offset_ += known;
  while (waypoint_count_ > 0 && waypoints_[waypoint_count_ - 1] <= offset_) --waypoint_count_;
  return known > 0;
}

// Adds waypoints before the nearest that there is.
[[gnu::noinline]] void Unigram::scout(const Table& table, const Word& word) {
  const uint64_t distance = distance_to_waypoint();
  Word ahead = word;
  Lattice lattice(table, score_);
  Checkpoints checkpoints;
  bool agreed = false;
  while (lattice.offset() < distance && !ahead.done()) {
    agreed = checkpoints.due(lattice) && checkpoints.add(lattice);
    if (agreed) break;
    if (ahead.bytes().size() < kMaxUnigramBytes) ahead.refill();
    const uint64_t size = std::min<uint64_t>(ahead.bytes().size(), distance - lattice.offset());
    ahead.consume(lattice.advance({ahead.bytes().data(), static_cast<size_t>(size)}));
  }

  uint8_t anchor = lattice.anchor();
  if (agreed) checkpoints.pop(anchor);  // The best path may yet pass over this node.
  while (!checkpoints.empty()) add_waypoint(checkpoints.pop(anchor));
}

uint64_t Unigram::distance_to_waypoint() const {
  return waypoint_count_ > 0 ? waypoints_[waypoint_count_ - 1] - offset_ : UINT64_MAX;
}

void Unigram::add_waypoint(uint64_t distance) {
  if (waypoint_count_ == waypoints_.size()) {
    std::copy(waypoints_.begin() + 1, waypoints_.end(), waypoints_.begin());
    --waypoint_count_;
  }
  waypoints_[waypoint_count_++] = offset_ + distance;
}

}  // namespace enc8::text
