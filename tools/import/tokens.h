#pragma once

#include <string_view>

#include "import/reading.h"

namespace enc8::tools {

// Starts a TokenStem, with the table of words. `tied` is where a masked-word head has the same table, under
// whose name alone it may have been saved.
TokenStem& read_words(Reading& reading, const std::string& name, std::string_view tied);

// Reads the tokenizer and the padding id, once the stem and Config::max_tokens are complete.
void read_tokenizing(Reading& reading);

// The embeddings of BERT and its kin.
struct TokenStemKind {
  std::string_view tied_words;
  bool token_types = false;
  bool positions_follow_padding_id = false;
  bool padding_id_is_fixed = false;  // at 1, whatever the config says
};

// Does all of the above.
void read_token_stem(Reading& reading, const TokenStemKind& kind);

}  // namespace enc8::tools
