#pragma once

#include "text/word.h"

namespace enc8::text {

// Consumes the next piece of a word that is not done.
Spelled take_word_piece(const Table& table, Word& word, bool first);

}  // namespace enc8::text
