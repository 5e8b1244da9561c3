#include "text/byte_pairs.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

namespace enc8::text {
namespace {

// The rank of the merge that starts at each byte, with the lowest of each block kept at hand.
class Ranks {
 public:
  template <class RankAt>
  Ranks(size_t size, RankAt rank_at) : size_(size) {
    for (size_t offset = 0; offset < size; ++offset) ranks_[offset] = rank_at(offset);
    for (size_t index = 0; index < block_count(); ++index) update(index);
  }

  void set(size_t offset, uint32_t rank) {
    const uint32_t old = std::exchange(ranks_[offset], rank);
    uint32_t& lowest = lowest_[offset / kBlock];
    if (rank <= lowest) {
      lowest = rank;
    } else if (old == lowest) {
      update(offset / kBlock);
    }
  }

  // The leftmost of the lowest rank, if any merge is left.
  std::optional<size_t> next_merge() const {
    const auto lowest = std::min_element(lowest_.begin(), lowest_.begin() + block_count());
    if (*lowest == kNeverMerged) return {};
    return std::find(ranks_.begin() + (lowest - lowest_.begin()) * kBlock, ranks_.begin() + size_, *lowest) -
           ranks_.begin();
  }

 private:
  static constexpr size_t kBlock = 32;

  size_t block_count() const { return (size_ + kBlock - 1) / kBlock; }

  void update(size_t index) {
    const size_t start = index * kBlock;
    lowest_[index] = std::ranges::min(std::span(ranks_).subspan(start, std::min(kBlock, size_ - start)));
  }

  size_t size_;
  std::array<uint32_t, kWindowBytes> ranks_;
  std::array<uint32_t, kWindowBytes / kBlock> lowest_;
};

// Whatever surrounds a piece, the same two parts make it. So two neighbours merge if their bytes are a piece,
// and no table of pairs is needed.
[[gnu::noinline]] void merge(const Table& table, std::string_view bytes, Cuts& cuts) {
  cuts.clear();
  for (size_t offset = 0; offset <= bytes.size(); ++offset) cuts.set(offset);
  const auto rank_at = [&](size_t start) {
    const size_t middle = cuts.after(start);
    if (middle == bytes.size()) return kNeverMerged;
    const std::optional<uint32_t> id = table.pieces.find({bytes.data() + start, cuts.after(middle) - start});
    return id ? table.ranks[*id] : kNeverMerged;
  };

  Ranks ranks(bytes.size(), rank_at);
  while (const std::optional<size_t> start = ranks.next_merge()) {
    const size_t middle = cuts.after(*start);
    cuts.set(middle, false);
    ranks.set(middle, kNeverMerged);
    ranks.set(*start, rank_at(*start));
    if (*start == 0) continue;
    const size_t previous = cuts.before(*start);
    ranks.set(previous, rank_at(previous));
  }
}

}  // namespace

Spelled BytePairs::take(const Table& table, Word& word, bool first) {
  // Most words are one piece.
  if (const auto id = first && word.end_in_view() ? table.pieces.find(word.bytes()) : std::nullopt) {
    const size_t length = word.bytes().size();
    word.consume(length);
    return {*id, length};
  }
  if (cuts_.empty()) {
    word.refill();
    merge(table, word.bytes(), cuts_);
    cuts_.give_until(word.bytes().size() - (word.end_in_view() ? 0 : table.lookahead));
  }
  const size_t length = cuts_.next_length();
  const std::optional<uint32_t> id = table.pieces.find({word.bytes().data(), length});
  cuts_.skip(length);
  word.consume(length);
  return {id.value_or(table.unknown_id), length};
}

}  // namespace enc8::text
