#pragma once

#include <cstddef>

#include "vocabulary/added_tokens.h"
#include "vocabulary/pipeline.h"
#include "vocabulary/word_piece.h"

namespace enc8::tools::wordpiece {

// Fills in all but its max_tokens.
WordPiece pack(const Pipeline& pipeline, const AddedTokens& added, size_t vocabulary_size);

}  // namespace enc8::tools::wordpiece
