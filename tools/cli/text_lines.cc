#include "cli/text_lines.h"

#include <algorithm>

#include "engine/engine.h"

namespace enc8::tools {
namespace {

Tokenizer tokenizer_of(const Model& model) {
  if (model.has_tokenizer()) return require(Tokenizer::open(model));
  const InputKind kind = model.config().input;
  throw Error("this model has no tokenizer, so it takes no text. Pass ",
              kind == InputKind::kPixels ? "--image, or " : "",
              kind == InputKind::kTokens ? "token ids" : "an array", " with --input");
}

TextFile read_lines(const Path& path) {
  return path == "-" ? TextFile(stdin, "standard input") : TextFile(path);
}

}  // namespace

TextLines::TextLines(const Model& model, const TextFlags& flags, bool in_windows)
    : tokenizer_(tokenizer_of(model)),
      options_{.truncate = flags.truncate},
      in_windows_(in_windows),
      prompt_name_(flags.prompt),
      prompt_(require(choose_prompt(model, prompt_name_))),
      first_(read_lines(flags.file)) {
  if (flags.pair_file.empty()) return;
  if (flags.file == "-" && flags.pair_file == "-")
    throw Error("only one of the two files can be standard input");
  const size_t firsts = first_.lines().size(),
               seconds = second_.emplace(read_lines(flags.pair_file)).lines().size();
  if (firsts != seconds && std::min(firsts, seconds) != 1)
    throw Error(first_.name(), " has ", firsts, " lines, but ", second_->name(), " has ", seconds);
}

// A token takes at least a byte of text, apart from a few that a tokenizer adds. So only long lines need a
// look.
void TextLines::check_lengths() {
  constexpr size_t kAddedTokens = 8;
  const Texts texts = all();
  for (size_t line = 0; line < size() && !options_.truncate; ++line) {
    const size_t bytes =
        prompt_.text.size() + texts.first_of(line).size() + (second_ ? texts.second_of(line).size() : 0);
    if (bytes + kAddedTokens > ids_.size()) tokenize(line);
  }
}

TextLines::Tokens TextLines::tokenize(size_t line) {
  const Texts texts = all();
  std::string prompted;
  std::string_view text = texts.first_of(line);
  if (!prompt_.text.empty()) text = prompted.append(prompt_.text).append(text);
  const Result<size_t> length =
      second_ ? tokenizer_.encode_pair(text, texts.second_of(line), ids_, types_, options_)
              : tokenizer_.encode(text, ids_, options_);
  if (!length) refuse(line, length.status().code(), length.status().message());
  return {std::span(ids_).first(*length), std::span(types_).first(*length)};
}

Texts TextLines::part(size_t first, size_t count) const {
  const auto lines_of = [&](const TextFile& file) {
    const std::span all_lines(file.lines());
    return Strings(all_lines.size() == 1
                       ? all_lines
                       : all_lines.subspan(first, std::min(count, all_lines.size() - first)));
  };
  Texts texts = lines_of(first_);
  if (second_) texts.second = lines_of(*second_);
  texts.prompt = prompt_name_;
  return texts;
}

void TextLines::require_of_part(const TextStatus& status, size_t first) const {
  if (status.culprit()) refuse(first + *status.culprit(), status.code(), status.cause());
  if (!status) throw Error(status.message());
}

void TextLines::refuse(size_t line, Code code, const char* cause) const {
  const std::string place =
      first_.name() + (second_ ? " and " + second_->name() : "") + ", line " + std::to_string(line + 1);
  if (code != Code::kOverLimit || in_windows_) throw Error(place, ": ", cause);
  throw Error(place, ": the ", second_ ? "pair" : "text", " is longer than the model's limit of ",
              ids_.size(), " tokens. Split it, or pass --truncate to use only its start");
}

}  // namespace enc8::tools
