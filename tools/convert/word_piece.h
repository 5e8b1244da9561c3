#pragma once

#include "tokenizers_generated.h"
#include "vocabulary/word_piece.h"

namespace enc8::tools {

// The tokenizer as a model file holds it.
schema::WordPieceT word_piece_table(const WordPiece& tokenizer);

}  // namespace enc8::tools
