#pragma once

#include <cstddef>
#include <memory>

#include "vocabulary/added_tokens.h"
#include "vocabulary/pipeline.h"
#include "wordpiece_generated.h"

namespace enc8::tools::wordpiece {

// Makes the table of the model file, all but its max_tokens.
std::unique_ptr<schema::WordPieceT> pack(const Pipeline& pipeline, const AddedTokens& added,
                                         size_t vocabulary_size);

}  // namespace enc8::tools::wordpiece
