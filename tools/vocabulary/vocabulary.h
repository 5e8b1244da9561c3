#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "checkpoint/folder.h"
#include "vocabulary/tokenizer_table.h"

namespace enc8::tools {

template <class T>
struct Sourced {
  T value = {};
  std::string source;
};

// What a tokenizer has to fit.
struct TokenModel {
  size_t vocabulary_size = 0;
  size_t max_positions = 0;
  std::string model_type;  // counts where config.json names none; may be empty
};

struct Vocabulary {
  // Absent if the folder has no tokenizer that enc8 reproduces exactly.
  std::optional<TokenizerTable> table;
  // One line: the settings and where they came from, or why there is no table.
  std::string description;
  // What decided TokenizerTable::passes_token_types.
  std::string token_types_source;
};

// Reads the tokenizer of a Hugging Face folder. Throws Error for a broken file.
Vocabulary read_vocabulary(Folder& folder, const TokenModel& model);

// Whether the folder has a tokenizer of any kind.
bool has_tokenizer(const Folder& folder);

// The id that it pads with, if its files tell. A token that also starts or ends a text, or stands for unknown
// words, is no sign of padding and does not count.
std::optional<Sourced<uint32_t>> read_padding_id(Folder& folder);

}  // namespace enc8::tools
