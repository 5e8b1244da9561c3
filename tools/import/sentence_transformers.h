#pragma once

// A folder of sentence-transformers lists its modules in modules.json. The first is the Transformer, and each
// has settings of its own.

#include <filesystem>
#include <string>
#include <string_view>

#include "import/reading.h"

namespace enc8::tools {

// Where the weights, their config and the tokenizer are.
std::filesystem::path transformer_folder(Folder& root);

// Refuses what the Transformer module is told to do, unless the import does the same. Returns whether the
// module runs a classifier.
bool read_transformer_module(Reading& reading);

// Refuses the other kinds of models that sentence-transformers saves, such as sparse encoders.
void check_model_type(Reading& reading);

// Applies config_sentence_transformers.json to the model's head: its prompts, and truncate_dim.
void read_model_settings(Reading& reading);

// For an entry of modules.json.
bool is_module(const JsonValue& entry, const std::string& kind);
[[noreturn]] void refuse_module(const JsonValue& entry, bool follows_transformer = true);

// ignore_unread(), for a file that sentence-transformers reads.
void ignore_unread_setting(Reading& reading, const JsonValue& file, std::string_view harmless);

}  // namespace enc8::tools
