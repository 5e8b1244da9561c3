#include "text/token_stream.h"

#include "base/fail.h"
#include "text/word_piece.h"

namespace enc8::text {

TokenStream::TokenStream(const Table& table, std::string_view text, Offsets offsets)
    : table_(&table), word_(table, text) {
  if (offsets == kWithOffsets) locator_.emplace(table, text);
}

std::optional<Token> TokenStream::next() {
  const bool starts_word = word_.done();
  const std::optional<Spelled> piece = ended_ ? std::nullopt : next_piece(starts_word);
  ended_ = !piece;
  if (ended_) return {};
  Token token = {static_cast<int32_t>(piece->id), starts_word};
  if (locator_) locator_->locate(token, piece->length);
  return token;
}

Status TokenStream::status(const char* name) const {
  if (!ended_ || word_.ahead().kind != Symbol::kInvalid) return {};
  return detail::fail(Code::kBadArgument, "{} is not valid UTF-8 at byte {}", name, word_.ahead().start);
}

std::optional<Spelled> TokenStream::next_piece(bool first) {
  if (first) {
    const Symbol symbol = word_.start();
    if (symbol.is_token()) return Spelled{symbol.value};
    if (!symbol.is_character()) return {};
  }
  const Kind kind = table_->kind;
  const Spelled piece = kind == Kind::kWordPiece ? take_word_piece(*table_, word_, first)
                        : kind == Kind::kUnigram ? unigram_.take(*table_, word_)
                                                 : byte_pairs_.take(*table_, word_, first);
  // A word that runs into invalid bytes gives no more pieces. They could fill the caller's buffer, and a call
  // that truncates would then succeed with the pieces of half a word.
  if (word_.ahead().kind == Symbol::kInvalid && !word_.ahead().starts_word) return {};
  return piece;
}

}  // namespace enc8::text
