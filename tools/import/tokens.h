#pragma once

#include <string_view>

#include "import/reading.h"

namespace enc8::tools {

// The embeddings of BERT and its kin.
struct TokenStemKind {
  std::string_view tied_words;  // the masked-word head's matrix, which is the table of words once more
  bool token_types = false;
  bool positions_follow_padding_id = false;
};

// Reads the embeddings, the tokenizer and the padding id.
void read_token_stem(Reading& reading, const TokenStemKind& kind);

}  // namespace enc8::tools
