#pragma once

// The modules of sentence-transformers that follow the Transformer: Pooling, and then any number of Dense,
// LayerNorm, Dropout and Normalize.

#include <optional>

#include "import/reading.h"

namespace enc8::tools {

// Empty if there are none. A `chosen` mode takes the place of their own.
std::optional<FloatHead> read_sentence_modules(Reading& reading, std::optional<PoolingMode> chosen);

// Whether they end in a cross-encoder's logits, and not in an embedding.
bool modules_give_scores(Reading& reading);

}  // namespace enc8::tools
