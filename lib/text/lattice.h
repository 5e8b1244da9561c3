#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "text/table.h"
#include "text/unicode.h"

namespace enc8::text {

// The forward pass of Viterbi's algorithm over a word. A node is an offset in the word, with the best way to
// spell what comes before it. Only the nodes that a piece can reach from the current one are kept.
class Lattice {
 public:
  // For each node from a checkpoint on, its anchor at the checkpoint before.
  using Links = std::array<uint8_t, kMaxUnigramBytes>;

  // Sums are rounded and ties are common, so `score` must be that of the word so far.
  Lattice(const Table& table, double score) : table_(table) { scores_[0] = score; }

  uint64_t offset() const { return offset_; }
  double score() const { return scores_[slot(0)]; }
  // Of the last piece on the best path to here.
  uint8_t length() const { return lengths_[slot(0)]; }
  // How far past the last checkpoint that path's first node there is.
  uint8_t anchor() const { return anchors_[slot(0)]; }
  // Whether no piece reaches over this node, so that every path passes through it.
  bool is_bottleneck() const { return reach_ <= offset_; }

  // Tries the pieces that `rest` starts with, moves past its first character, and returns that one's length.
  size_t advance(std::string_view rest) {
    const size_t step = utf8_length_from(rest[0]);
    bool known = false;
    table_.pieces.for_each_prefix({rest.data(), std::min(rest.size(), kMaxUnigramBytes)},
                                  [&](uint32_t id, size_t length) {
                                    offer(length, table_.score(id));
                                    known = known || length == step;
                                  });
    if (!known) offer(step, table_.unknown_score);
    for (size_t i = 0; i < step; ++i) lengths_[slot(i)] = 0;
    offset_ += step;
    return step;
  }

  // Makes this node a checkpoint. Returns whether all paths had the same anchor at the one before.
  bool checkpoint(Links& links) {
    bool agreed = true;
    for (size_t i = 0; i < links.size(); ++i) {
      links[i] = anchors_[slot(i)];
      anchors_[slot(i)] = static_cast<uint8_t>(i);
      agreed = agreed && (lengths_[slot(i)] == 0 || links[i] == links[0]);
    }
    return agreed;
  }

 private:
  static constexpr size_t kSlots = 128;
  static_assert(kSlots > kMaxUnigramBytes);

  size_t slot(size_t ahead) const { return (offset_ + ahead) % kSlots; }

  // On a tie the earlier offer stands, as in Hugging Face.
  void offer(size_t length, double piece_score) {
    const size_t target = slot(length);
    const double total = piece_score + score();
    if (lengths_[target] == 0 || total > scores_[target]) {
      scores_[target] = total;
      lengths_[target] = static_cast<uint8_t>(length);
      anchors_[target] = anchor();
    }
    reach_ = std::max(reach_, offset_ + length);
  }

  const Table& table_;
  uint64_t offset_ = 0;
  uint64_t reach_ = 0;
  std::array<uint8_t, kSlots> lengths_{};  // 0 until a node is reached
  std::array<uint8_t, kSlots> anchors_{};
  std::array<double, kSlots> scores_;
};

}  // namespace enc8::text
