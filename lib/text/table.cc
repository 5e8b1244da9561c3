#include "text/table.h"

#include <algorithm>

#include "base/fail.h"
#include "tokenizers_generated.h"

namespace enc8::text {

using detail::fail;

Table Table::view(const schema::WordPiece& stored) {
  const SpecialIds separator = {{static_cast<int32_t>(stored.separator_id())}, 1};
  return {
      .frame = {{{static_cast<int32_t>(stored.start_id())}, 1},
                separator,
                separator,
                stored.passes_token_types()},
      .max_tokens = stored.max_tokens(),
      .max_word_length = stored.max_word_length(),
      .start_id = stored.start_id(),
      .separator_id = stored.separator_id(),
      .unknown_id = stored.unknown_id(),
      .padding_id = stored.padding_id(),
      .isolate_ideographs = stored.isolate_ideographs(),
      .strip_accents = stored.strip_accents(),
      .lowercase = stored.lowercase(),
      .passes_token_types = stored.passes_token_types(),
      .first_pieces = Lexicon(stored.first_pieces()),
      .later_pieces = Lexicon(stored.later_pieces()),
      .verbatim_tokens = Lexicon(stored.verbatim_tokens()),
      .normalized_tokens = Lexicon(stored.normalized_tokens()),
  };
}

Table Table::view(const Tokenizer& tokenizer) {
  return view(*static_cast<const schema::WordPiece*>(tokenizer.table_));
}

Status Table::verify(size_t vocabulary, size_t max_positions) const {
  if (max_tokens < kMinTokens || max_tokens > max_positions) {
    return fail(Code::kBadModel, "the tokenizer's max_tokens is {}, not within {} to {}", max_tokens,
                kMinTokens, max_positions);
  }
  if (max_word_length > kMaxWordLength) {
    return fail(Code::kBadModel, "the tokenizer's max_word_length is {}, above {}", max_word_length,
                kMaxWordLength);
  }
  if (const uint32_t id = std::max({start_id, separator_id, unknown_id, padding_id}); id >= vocabulary) {
    return fail(Code::kBadModel, "the tokenizer has the special id {}, outside the vocabulary of {}", id,
                vocabulary);
  }
  // A piece is read no further than the word, so its length needs no limit.
  ENC8_TRY(first_pieces.verify("first_pieces", vocabulary, SIZE_MAX));
  ENC8_TRY(later_pieces.verify("later_pieces", vocabulary, SIZE_MAX));
  ENC8_TRY(verbatim_tokens.verify("verbatim_tokens", vocabulary, kMaxAddedTokenBytes));
  return normalized_tokens.verify("normalized_tokens", vocabulary, kMaxAddedTokenBytes);
}

}  // namespace enc8::text
