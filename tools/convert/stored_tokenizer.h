#pragma once

#include "tokenizers_generated.h"
#include "vocabulary/tokenizer_table.h"

namespace enc8::tools {

// The tokenizer as a model file holds it.
schema::TokenizerT stored_tokenizer(const TokenizerTable& tokenizer);

}  // namespace enc8::tools
