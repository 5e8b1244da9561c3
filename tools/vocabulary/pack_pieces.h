#pragma once

// Each of these fills in what the table has for one kind of tokenizer.

#include "vocabulary/pipeline.h"

namespace enc8::tools::tokenizing {

void pack_word_pieces(const Pipeline& pipeline, size_t vocabulary_size, TokenizerTable& table);

// These two take the added tokens from the table, to decode them with the pieces. They make room for
// every id, so those must have been checked.
void pack_byte_pairs(const Pipeline& pipeline, TokenizerTable& table);
void pack_unigram(const Pipeline& pipeline, TokenizerTable& table);

}  // namespace enc8::tools::tokenizing
