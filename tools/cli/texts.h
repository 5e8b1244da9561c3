#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cli/commands.h"
#include "enc8/tokenizer.h"
#include "io/text_file.h"

namespace enc8::tools {

// The lines of --text-file, each with its line of --pair-file if there is one, as token ids.
class Texts {
 public:
  Texts(const Model& model, const Flags& flags);

  size_t size() const { return texts_.lines().size(); }
  size_t max_tokens() const { return tokenizer_.max_tokens(); }

  // What these two return is valid until the next call of either.
  std::span<const int32_t> ids(size_t line);
  Inputs batch(size_t first, size_t count);

 private:
  Tokenizer tokenizer_;
  bool typed_;  // whether the model tells the second text of a pair from the first
  TextFile texts_;
  std::optional<TextFile> pairs_;
  std::vector<int32_t> line_ids_ = std::vector<int32_t>(max_tokens()), line_types_ = line_ids_;
  std::vector<int32_t> ids_, types_;  // of a batch
  std::vector<uint8_t> kept_;
};

}  // namespace enc8::tools
