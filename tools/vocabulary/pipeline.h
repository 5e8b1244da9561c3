#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "vocabulary/unsupported.h"
#include "vocabulary/vocabulary.h"

namespace enc8::tools::wordpiece {

// A tokenizer apart from its special and added tokens.
struct Pipeline {
  // What a generic class takes from tokenizer.json, and BERT's class from its special tokens.
  struct Frame {
    uint32_t start_id;
    uint32_t separator_id;
    std::string unknown_token;
  };

  Sourced<TokenIds> pieces;
  std::string continuation_prefix = "##";
  uint32_t max_word_length = 100;
  Sourced<bool> lowercase;
  Sourced<bool> strip_accents;
  Sourced<bool> isolate_ideographs;
  Sourced<bool> passes_token_types;
  std::optional<Frame> frame;

  bool is_generic() const { return frame.has_value(); }
};

// Follows AutoTokenizer of transformers 5. BERT's class takes only the vocabulary from tokenizer.json, and
// its settings from tokenizer_config.json; the generic class takes everything from tokenizer.json.
Pipeline read_pipeline(Folder& folder, const std::string& model_type);

// The lines of vocab.txt. A piece that is listed twice has the later id.
TokenIds read_text_pieces(const std::vector<std::string>& lines);

}  // namespace enc8::tools::wordpiece
