#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "vocabulary/tokenizer_table.h"

namespace enc8::tools::tokenizing {

// All that lib/text/byte_pairs.h needs of a list of merges.
struct RankedPieces {
  std::vector<uint32_t> ranks;  // by id
  size_t lookahead = 0;
};

// `pieces` has those that are made of bytes, and `spellings` has all by id. Each merge is the ids of its two
// parts.
RankedPieces rank_pieces(const TokenIds& pieces, const std::vector<std::string>& spellings,
                         const std::vector<std::pair<uint32_t, uint32_t>>& merges);

}  // namespace enc8::tools::tokenizing
