#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "enc8/status.h"
#include "enc8/tokenizer.h"
#include "text/dictionary.h"
#include "text/lexicon.h"
#include "text/settings.h"

namespace enc8::schema {
struct Tokenizer;
}

namespace enc8::text {

// A view of a tokenizer in a model file. schema/tokenizers.fbs says what each field means.
struct Table : Settings {
  // Checks what the FlatBuffers verifier cannot. If both pass, no text can lead encoding outside the table or
  // to an id outside the vocabulary.
  static Status verify(const schema::Tokenizer& stored, size_t vocabulary, size_t max_positions);

  static Table view(const schema::Tokenizer& stored);
  static Table view(const Tokenizer& tokenizer);

  // The FlatBuffers verifier does not promise that doubles in a vector are aligned.
  double score(uint32_t id) const {
    double value = 0;
    std::memcpy(&value, scores.data() + id * sizeof value, sizeof value);
    return value;
  }

  Lexicon verbatim_tokens;
  Lexicon normalized_tokens;
  std::span<const uint32_t> left_stripping_ids;
  std::span<const uint32_t> right_stripping_ids;
  std::span<const uint32_t> special_ids;

  Dictionary rules;
  StringList replacements;

  Lexicon first_pieces;
  Lexicon later_pieces;
  Dictionary pieces;
  std::span<const uint32_t> ranks;
  std::span<const uint8_t> scores;
};

}  // namespace enc8::text
