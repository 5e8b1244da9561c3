#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "text/table.h"
#include "text/unicode.h"

namespace enc8::text {

// The forward pass of Viterbi's algorithm over one word after another. A node is an offset in the word, with
// the best path to it so far. Only the open nodes are kept: the current one, and those ahead that a piece has
// reached. The best path through the whole word goes on from one of theirs.
//
// A path's anchor is its last node up to the last checkpoint, counted in bytes back from there.
class Lattice {
 public:
  // Of the last piece on the best path to the current node.
  uint8_t length() const { return lengths_[slot(0)]; }
  // Of that path.
  uint8_t anchor() const { return anchors_[slot(0)]; }

  // Tries the pieces that `rest` starts with, moves past its first character, and returns that one's length.
  size_t advance(const Table& table, std::string_view rest) {
    const size_t step = utf8_length_from(rest[0]);
    bool known = false;
    table.pieces.for_each_prefix({rest.data(), std::min(rest.size(), kMaxUnigramBytes)},
                                 [&](uint32_t id, size_t length) {
                                   offer(length, table.score(id));
                                   known = known || length == step;
                                 });
    if (!known) offer(step, table.unknown_score);
    for (size_t i = 0; i < step; ++i) lengths_[slot(i)] = 0;
    offset_ += step;
    return step;
  }

  // Rounding breaks ties, so each word's sums must start from zero, as Hugging Face's do.
  void end_word() { scores_[slot(0)] = 0; }

  // Makes the current node the checkpoint.
  void checkpoint() {
    for (size_t ahead = 0; ahead < kMaxUnigramBytes; ++ahead) {
      const size_t node = slot(ahead);
      if (is_candidate(node)) anchors_[node] = static_cast<uint8_t>(ahead == 0 ? 0 : lengths_[node] - ahead);
    }
  }

  // Rules out the paths that have another anchor, and all that go on from them. They still compete for nodes.
  void keep_only(uint8_t anchor) {
    std::ranges::replace_if(
        anchors_, [&](uint8_t other) { return other != anchor; }, kRuledOut);
  }

  // The anchor of all paths to open nodes that are not ruled out, if they have the same.
  std::optional<uint8_t> common_anchor() const {
    std::optional<uint8_t> common;
    for (size_t node = 0; node < kSlots; ++node) {
      if (!is_candidate(node)) continue;
      if (common && *common != anchors_[node]) return {};
      common = anchors_[node];
    }
    return common;
  }

 private:
  static constexpr size_t kSlots = 128;
  static constexpr uint8_t kRuledOut = 0xFF;
  static_assert(kMaxUnigramBytes < kSlots && kMaxUnigramBytes < kRuledOut);

  size_t slot(size_t ahead) const { return (offset_ + ahead) % kSlots; }
  bool is_candidate(size_t node) const { return lengths_[node] != 0 && anchors_[node] != kRuledOut; }

  // On a tie the earlier offer stands, as in Hugging Face.
  void offer(size_t length, double piece_score) {
    const size_t node = slot(length);
    const double total = piece_score + scores_[slot(0)];
    if (lengths_[node] == 0 || total > scores_[node]) {
      scores_[node] = total;
      lengths_[node] = static_cast<uint8_t>(length);
      anchors_[node] = anchor();
    }
  }

  size_t offset_ = 0;
  std::array<uint8_t, kSlots> lengths_{};  // 0 unless the node is open
  std::array<uint8_t, kSlots> anchors_{};
  std::array<double, kSlots> scores_{};
};

}  // namespace enc8::text
