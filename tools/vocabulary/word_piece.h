#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace enc8::tools {

// In the order of their bytes.
using TokenIds = std::map<std::string, uint32_t>;

// BERT's tokenizer, free of the files that it came from. schema/tokenizers.fbs says what each field means.
struct WordPiece {
  uint32_t max_tokens = 0;
  uint32_t max_word_length = 0;

  uint32_t start_id = 0;
  uint32_t separator_id = 0;
  uint32_t unknown_id = 0;
  uint32_t padding_id = 0;

  bool isolate_ideographs = false;
  bool strip_accents = false;
  bool lowercase = false;
  bool passes_token_types = true;

  TokenIds first_pieces;
  TokenIds later_pieces;
  TokenIds verbatim_tokens;
  TokenIds normalized_tokens;
};

}  // namespace enc8::tools
