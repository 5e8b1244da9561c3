#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cli/flags.h"
#include "enc8/text_session.h"
#include "enc8/tokenizer.h"
#include "io/text_file.h"

namespace enc8::tools {

// The lines of --text-file, each with its line of --pair-file if there is one. Errors name the line.
class TextLines {
 public:
  struct Tokens {
    std::span<const int32_t> ids, types;
  };

  // Refuses a line that is too long at once, before any time goes into those that precede it.
  TextLines(const Model& model, const TextFlags& flags);

  size_t size() const { return first_.lines().size(); }
  int32_t padding_id() const { return tokenizer_.padding_id(); }

  // Valid until the next call.
  Tokens tokenize(size_t line);

  // Writes the embeddings or logits of `count` lines.
  void answer(TextSession& session, HeadKind head, size_t first, size_t count, std::span<float> out) const;

 private:
  [[noreturn]] void refuse(size_t line, Code code, const char* cause) const;

  Tokenizer tokenizer_;
  TextOptions options_;
  TextFile first_;
  std::optional<TextFile> second_;
  std::vector<int32_t> ids_ = std::vector<int32_t>(tokenizer_.max_tokens()), types_ = ids_;
};

}  // namespace enc8::tools
