#pragma once

#include <cstddef>

#include "vocabulary/added_tokens.h"
#include "vocabulary/pipeline.h"
#include "vocabulary/tokenizer_table.h"

namespace enc8::tools::tokenizing {

// Fills in all but its max_tokens.
TokenizerTable pack(const Pipeline& pipeline, const AddedTokens& added, size_t vocabulary_size);

}  // namespace enc8::tools::tokenizing
