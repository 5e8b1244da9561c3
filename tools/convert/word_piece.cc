#include "convert/word_piece.h"

#include <memory>

namespace enc8::tools {
namespace {

std::unique_ptr<schema::LexiconT> lexicon_table(const TokenIds& ids) {
  if (ids.empty()) return nullptr;
  auto lexicon = std::make_unique<schema::LexiconT>();
  for (const auto& [text, id] : ids) {
    lexicon->text.insert(lexicon->text.end(), text.begin(), text.end());
    lexicon->ends.push_back(static_cast<uint32_t>(lexicon->text.size()));
    lexicon->ids.push_back(id);
  }
  return lexicon;
}

}  // namespace

schema::WordPieceT word_piece_table(const WordPiece& tokenizer) {
  schema::WordPieceT table;
  table.max_tokens = tokenizer.max_tokens;
  table.max_word_length = tokenizer.max_word_length;
  table.start_id = tokenizer.start_id;
  table.separator_id = tokenizer.separator_id;
  table.unknown_id = tokenizer.unknown_id;
  table.padding_id = tokenizer.padding_id;
  table.isolate_ideographs = tokenizer.isolate_ideographs;
  table.strip_accents = tokenizer.strip_accents;
  table.lowercase = tokenizer.lowercase;
  table.passes_token_types = tokenizer.passes_token_types;
  table.first_pieces = lexicon_table(tokenizer.first_pieces);
  table.later_pieces = lexicon_table(tokenizer.later_pieces);
  table.verbatim_tokens = lexicon_table(tokenizer.verbatim_tokens);
  table.normalized_tokens = lexicon_table(tokenizer.normalized_tokens);
  return table;
}

}  // namespace enc8::tools
