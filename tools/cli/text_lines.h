#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/flags.h"
#include "enc8/text_session.h"
#include "enc8/tokenizer.h"
#include "io/text_file.h"

namespace enc8::tools {

// The lines of --text-file, each with its line of --pair-file if there is one. A file of one line goes with
// each line of the other. Errors name the line.
class TextLines {
 public:
  struct Tokens {
    std::span<const int32_t> ids, types;
  };

  // `in_windows` says that the command takes lines of any length.
  TextLines(const Model& model, const TextFlags& flags, bool in_windows = false);

  size_t size() const { return all().size(); }
  int32_t padding_id() const { return tokenizer_.padding_id(); }
  size_t prompt_tokens() const { return prompt_.tokens; }

  // So that a line that is too long is refused before any time goes into those that precede it.
  void check_lengths() const;

  // With the prompt. Valid until the next call.
  Tokens tokenize(size_t line);

  // For a TextSession. Its result goes to require_of_part.
  Texts part(size_t first, size_t count) const;
  const TextOptions& options() const { return options_; }
  void require_of_part(const TextStatus& status, size_t first) const;

 private:
  Texts all() const { return part(0, SIZE_MAX); }
  [[noreturn]] void refuse(size_t line, Code code, const char* cause) const;

  Tokenizer tokenizer_;
  TextOptions options_;
  bool in_windows_;
  std::optional<std::string> prompt_name_;
  ChosenPrompt prompt_;
  TextFile first_;
  std::optional<TextFile> second_;
  std::vector<int32_t> ids_ = std::vector<int32_t>(tokenizer_.max_tokens()), types_ = ids_;
};

}  // namespace enc8::tools
