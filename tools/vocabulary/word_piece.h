#pragma once

#include "vocabulary/tokenizer_table.h"

namespace enc8::tools {

using WordPiece = TokenizerTable;

}  // namespace enc8::tools
