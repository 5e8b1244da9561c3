#include "vocabulary/merges.h"

#include <algorithm>
#include <array>
#include <map>

#include "vocabulary/unsupported.h"

namespace enc8::tools::tokenizing {
namespace {

using IdPair = std::pair<uint32_t, uint32_t>;

struct Merge {
  uint32_t rank = text::kNeverMerged;
  uint32_t whole = 0;
};

// Plain BPE, on ids.
class Merger {
 public:
  Merger(const TokenIds& pieces, const std::vector<std::string>& spellings,
         const std::vector<IdPair>& merges) {
    for (size_t byte = 0; byte < byte_ids_.size(); ++byte) {
      const auto piece = pieces.find(std::string(1, static_cast<char>(byte)));
      const bool in_utf8 = byte != 0xC0 && byte != 0xC1 && byte < 0xF5;
      if (piece == pieces.end() && in_utf8)
        throw Unsupported("the vocabulary has no piece for the byte ", byte);
      byte_ids_[byte] = piece != pieces.end() ? piece->second : UINT32_MAX;
    }
    // A merge that is listed twice has the later rank.
    uint32_t rank = 0;
    for (const IdPair& parts : merges) {
      const auto whole = pieces.find(spellings[parts.first] + spellings[parts.second]);
      if (whole != pieces.end()) merges_[parts] = {rank, whole->second};
      ++rank;
    }
  }

  // That of the merge that makes one piece of these bytes, if one does.
  uint32_t last_rank(const std::string& bytes) const {
    std::vector<uint32_t> ids;
    for (const unsigned char byte : bytes) ids.push_back(byte_ids_[byte]);
    std::vector<Merge> pending;
    for (size_t i = 0; i + 1 < ids.size(); ++i) pending.push_back(merge_of(ids[i], ids[i + 1]));

    uint32_t last = text::kNeverMerged;
    bool in_order = true;
    while (!pending.empty()) {
      const auto first = std::ranges::min_element(pending, {}, &Merge::rank);
      if (first->rank == text::kNeverMerged) return text::kNeverMerged;
      in_order = in_order && (last == text::kNeverMerged || first->rank >= last);
      last = first->rank;
      const auto at = first - pending.begin();
      ids[at] = first->whole;
      ids.erase(ids.begin() + at + 1);
      const auto after = pending.erase(first);
      if (at > 0) after[-1] = merge_of(ids[at - 1], ids[at]);
      if (after != pending.end()) *after = merge_of(ids[at], ids[at + 1]);
    }
    if (!in_order)
      throw Unsupported("the merges are out of order: merge ", last,
                        " or one of its parts comes before what it needs");
    return last;
  }

 private:
  Merge merge_of(uint32_t left, uint32_t right) const {
    const auto merge = merges_.find({left, right});
    return merge != merges_.end() ? merge->second : Merge();
  }

  std::array<uint32_t, 256> byte_ids_{};
  std::map<IdPair, Merge> merges_;
};

}  // namespace

RankedPieces rank_pieces(const TokenIds& pieces, const std::vector<std::string>& spellings,
                         const std::vector<IdPair>& merges) {
  const Merger merger(pieces, spellings, merges);
  RankedPieces ranked = {std::vector<uint32_t>(spellings.size(), text::kNeverMerged)};
  for (const auto& [bytes, id] : pieces) {
    if (bytes.size() > text::kMaxLookahead)
      throw Unsupported("the piece with id ", id, " has more than ", text::kMaxLookahead, " bytes");
    ranked.ranks[id] = merger.last_rank(bytes);
  }

  // The bytes past a window may merge with its last piece. That piece is then no longer free to merge with
  // the one before it, which may merge otherwise in turn, and so on to the left, in order of rank. For each
  // piece, this is how far from the window's end it can start and still be changed in that way.
  std::vector<size_t> reach(spellings.size());
  uint32_t rank = 0;
  for (const auto& [left, right] : merges) {
    const auto whole = pieces.find(spellings[left] + spellings[right]);
    if (whole != pieces.end() && ranked.ranks[whole->second] == rank) {
      reach[whole->second] = reach[left] = std::max(reach[left], spellings[left].size() + reach[right]);
      ranked.lookahead = std::max(ranked.lookahead, reach[left]);
    }
    ++rank;
  }
  if (ranked.lookahead > text::kMaxLookahead) {
    throw Unsupported("the merges can depend on the next ", ranked.lookahead, " bytes, and the limit is ",
                      text::kMaxLookahead);
  }
  return ranked;
}

}  // namespace enc8::tools::tokenizing
