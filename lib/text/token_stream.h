#pragma once

#include <optional>
#include <string_view>

#include "enc8/status.h"
#include "enc8/tokenizer.h"
#include "text/byte_pairs.h"
#include "text/locator.h"
#include "text/table.h"
#include "text/unigram.h"
#include "text/word.h"

namespace enc8::text {

// The tokens of a text, without the frame's. It reads a word at a time, as they are asked for. The table and
// the text must outlive it. A copy goes on from the same place.
class TokenStream {
 public:
  enum Offsets { kWithOffsets, kWithoutOffsets };

  TokenStream(const Table& table, std::string_view text, Offsets offsets = kWithOffsets);

  // Empty at the end of the text, and where it is not UTF-8. Ask status() which it was.
  std::optional<Token> next();
  // `name` is what the message calls the text.
  Status status(const char* name = "the text") const;

 private:
  std::optional<Spelled> next_piece(bool first);

  const Table* table_;
  Word word_;
  BytePairs byte_pairs_;
  Unigram unigram_;
  std::optional<Locator> locator_;
  bool ended_ = false;
};

}  // namespace enc8::text
