#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "text/settings.h"

namespace enc8::tools {

// In the order of their bytes.
using TokenIds = std::map<std::string, uint32_t>;

struct PackedDictionary {
  std::string text;
  std::vector<uint32_t> ends;
  std::vector<uint32_t> trie;
};

// A tokenizer, free of the files that it came from. schema/tokenizers.fbs says what each field means.
struct TokenizerTable : text::Settings {
  bool passes_token_types = true;  // counts in place of the frame's second_type

  TokenIds verbatim_tokens;
  TokenIds normalized_tokens;
  std::vector<uint32_t> left_stripping_ids;
  std::vector<uint32_t> right_stripping_ids;
  std::vector<uint32_t> special_ids;

  PackedDictionary rules;
  PackedDictionary replacements;

  TokenIds first_pieces;
  TokenIds later_pieces;
  PackedDictionary pieces;
  std::vector<uint32_t> ranks;
  std::vector<double> scores;
};

}  // namespace enc8::tools
