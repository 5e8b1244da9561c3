#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "vocabulary/rules.h"
#include "vocabulary/tokenizer_class.h"
#include "vocabulary/unsupported.h"
#include "vocabulary/vocabulary.h"

namespace enc8::tools::tokenizing {

// A tokenizer apart from its special and added tokens, with its pieces as the files write them.
struct Pipeline {
  TokenizerClass tokenizer_class;
  // Only the generic class has its frame and its unknown token by now. The others find them by their roles.
  text::Settings settings;
  Sourced<bool> passes_token_types;
  Rules rules;
  // The settings that are worth reporting, each with where it came from.
  std::vector<Sourced<std::string>> choices;

  Sourced<TokenIds> pieces;
  size_t piece_count = 0;  // where the ids of added tokens begin

  std::string continuation_prefix = "##";                     // of WordPiece
  std::string unknown_token;                                  // of WordPiece
  std::vector<std::pair<uint32_t, uint32_t>> merges;          // of byte pairs, by rank
  bool ignores_merges = false;                                // for a word that is a piece
  std::vector<std::pair<std::string, double>> scored_pieces;  // of Unigram, by id

  bool is(TokenizerClass::Family family) const { return tokenizer_class.family == family; }
};

// Follows AutoTokenizer of transformers 5.
Pipeline read_pipeline(Folder& folder, const std::string& model_type);

}  // namespace enc8::tools::tokenizing
