#pragma once

#include <cstddef>
#include <cstdint>

#include "enc8/status.h"
#include "enc8/tokenizer.h"
#include "text/frame.h"
#include "text/lexicon.h"

namespace enc8::schema {
struct WordPiece;
}

namespace enc8::text {

// Room for the special tokens of a pair.
inline constexpr size_t kMinTokens = 3;
// In characters. A word is kept on the stack.
inline constexpr size_t kMaxWordLength = 256;
// Bounds how far matching looks ahead, which keeps the time linear in the text.
inline constexpr size_t kMaxAddedTokenBytes = 256;

// The fields of a schema::WordPiece, which says what they mean.
struct Table {
  static Table view(const schema::WordPiece& stored);
  static Table view(const Tokenizer& tokenizer);

  // Checks what the FlatBuffers verifier cannot. If both pass, no text can lead encoding outside the table or
  // to an id outside the vocabulary.
  Status verify(size_t vocabulary, size_t max_positions) const;

  Frame frame;
  size_t max_tokens = 0;
  size_t max_word_length = 0;
  uint32_t start_id = 0;
  uint32_t separator_id = 0;
  uint32_t unknown_id = 0;
  uint32_t padding_id = 0;
  bool isolate_ideographs = false;
  bool strip_accents = false;
  bool lowercase = false;
  bool passes_token_types = true;
  Lexicon first_pieces;
  Lexicon later_pieces;
  Lexicon verbatim_tokens;
  Lexicon normalized_tokens;
};

}  // namespace enc8::text
