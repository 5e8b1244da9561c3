#include "cli/text_lines.h"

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

TextLines::TextLines(const Model& model, const TextFlags& flags)
    : tokenizer_(tokenizer_of(model)), options_{.truncate = flags.truncate}, first_(read_lines(flags.file)) {
  if (!flags.pair_file.empty()) {
    if (flags.file == "-" && flags.pair_file == "-")
      throw Error("only one of the two files can be standard input");
    const size_t pairs = second_.emplace(read_lines(flags.pair_file)).lines().size();
    if (pairs != size())
      throw Error(first_.name(), " has ", size(), " lines, but ", second_->name(), " has ", pairs);
  }
  if (options_.truncate) return;

  // A token takes at least a byte of text, so only long lines need a look.
  constexpr size_t kSpecialTokens = 3;
  for (size_t line = 0; line < size(); ++line) {
    const size_t bytes = first_.lines()[line].size() + (second_ ? second_->lines()[line].size() : 0);
    if (bytes + kSpecialTokens > ids_.size()) tokenize(line);
  }
}

TextLines::Tokens TextLines::tokenize(size_t line) {
  const std::string_view text = first_.lines()[line];
  const Result<size_t> length =
      second_ ? tokenizer_.encode_pair(text, second_->lines()[line], ids_, types_, options_)
              : tokenizer_.encode(text, ids_, options_);
  if (!length) refuse(line, length.status().code(), length.status().message());
  return {std::span(ids_).first(*length), std::span(types_).first(*length)};
}

void TextLines::answer(TextSession& session, HeadKind head, size_t first, size_t count,
                       std::span<float> out) const {
  const auto part = [&](const TextFile& file) { return std::span(file.lines()).subspan(first, count); };
  const Texts texts = second_ ? Texts::pairs(part(first_), part(*second_)) : Texts(part(first_));
  const TextStatus status = head == HeadKind::kClassifier ? session.classify(texts, out, options_)
                                                          : session.embed(texts, out, options_);
  if (status.culprit()) refuse(first + *status.culprit(), status.code(), status.cause());
  if (!status) throw Error(status.message());
}

void TextLines::refuse(size_t line, Code code, const char* cause) const {
  const std::string place =
      first_.name() + (second_ ? " and " + second_->name() : "") + ", line " + std::to_string(line + 1);
  if (code != Code::kOverLimit) throw Error(place, ": ", cause);
  throw Error(place, ": the ", second_ ? "pair" : "text", " is longer than the model's limit of ",
              ids_.size(), " tokens. Split it, or pass --truncate to use only its start");
}

}  // namespace enc8::tools
