#pragma once

// A folder of sentence-transformers lists its modules in modules.json. The first is the Transformer, and each
// has settings of its own.

#include <filesystem>
#include <optional>

#include "import/reading.h"

namespace enc8::tools {

// Where the weights, their config and the tokenizer are.
std::filesystem::path transformer_folder(Folder& root);

// Refuses what the Transformer module is told to do, unless the import does the same. Returns whether the
// module runs a classifier.
bool read_transformer_module(Reading& reading);

// The modules that follow it, if there are any. A `chosen` mode takes the place of their own.
std::optional<PoolingHead> read_pooling_modules(Reading& reading, std::optional<PoolingMode> chosen);

// Refuses what config_sentence_transformers.json does to the texts or to a head's result.
void check_model_settings(Reading& reading);

}  // namespace enc8::tools
