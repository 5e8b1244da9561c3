#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "vocabulary/word_piece.h"

namespace enc8::tools {

struct Vocabulary {
  // Absent if the folder has no WordPiece tokenizer that enc8 reproduces exactly.
  std::optional<WordPiece> table;
  // One line: the settings and where they came from, or why there is no table.
  std::string description;
  // Those that were read.
  std::vector<std::filesystem::path> files;
};

// Reads the tokenizer of a Hugging Face folder, for a model with that many rows of word and position
// embeddings. Throws Error for a broken file.
Vocabulary read_vocabulary(const std::filesystem::path& folder, size_t vocabulary_size, size_t max_positions);

}  // namespace enc8::tools
