#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "text/normalizer.h"
#include "text/token_finder.h"

namespace enc8::text {

// The characters of a text's words, with all its added tokens in their places: Hugging Face's pre-tokenizer.
// It sets Symbol::starts_word on all but what goes on a word, which invalid bytes may do too.
class Splitter {
 public:
  Splitter(const Table& table, std::string_view text);

  Symbol next();

 private:
  Symbol take();
  Symbol next_at_punctuation();
  Symbol next_at_metaspace();
  Symbol next_by_class();
  size_t contraction_length() const;

  const Settings* settings_;
  TokenFinder<Normalizer> text_;
  std::array<Symbol, 2> ahead_;
  bool in_word_ = false;
  // For byte pairs: the class that the word goes on with, after the letters left in a contraction.
  std::optional<CharacterClass> class_;
  size_t contracted_ = 0;
};

}  // namespace enc8::text
