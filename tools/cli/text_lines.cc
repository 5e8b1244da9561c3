#include "cli/text_lines.h"

#include <algorithm>

#include "engine/text_parts.h"

namespace enc8::tools {
namespace {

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

void TextLines::check_lengths() const {
  if (!options_.truncate) require_of_part(tools::check_lengths(tokenizer_, prompt_.text, all()), 0);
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
