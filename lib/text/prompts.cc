#include "text/prompts.h"

#include <algorithm>

#include "base/fail.h"
#include "enc8/text_session.h"
#include "text/token_stream.h"
#include "text/unicode.h"

namespace enc8 {
namespace {

using detail::fail;

// Prose takes 4 to 6.
constexpr size_t kBytesPerToken = 64;

size_t longest_prompt(const Model& model) {
  size_t bytes = 0;
  for (size_t i = 0; i < model.config().prompts; ++i) bytes = std::max(bytes, model.prompt(i).text.size());
  return bytes;
}

Status unknown_prompt(const Model& model) {
  if (model.config().prompts == 0) return fail(Code::kBadArgument, "this model has no prompts");
  Status status =
      fail(Code::kBadArgument, "there is no such prompt; this model has \"{}\"", model.prompt(0).name.data());
  for (size_t i = 1; i < std::min(model.config().prompts, Status::kMessageCapacity); ++i)
    status = fail(Code::kBadArgument, "{}, \"{}\"", status.message(), model.prompt(i).name.data());
  return status;
}

// Empty if none is chosen.
Result<std::string_view> find_prompt(const Model& model, std::optional<std::string_view> name) {
  if (name == "") return std::string_view();
  for (size_t i = 0; i < model.config().prompts; ++i) {
    const Prompt prompt = model.prompt(i);
    if (name ? prompt.name == *name : prompt.is_default) return prompt.text;
  }
  if (name) return unknown_prompt(model);
  return std::string_view();
}

Result<ChosenPrompt> measure(const Tokenizer& tokenizer, std::string_view prompt) {
  const text::Table table = text::Table::view(tokenizer);
  ChosenPrompt chosen = {prompt, table.frame.opening.size()};
  text::TokenStream tokens(table, prompt);
  while (tokens.next()) ++chosen.tokens;
  ENC8_TRY(tokens.status("the prompt"));
  return chosen;
}

}  // namespace

Result<ChosenPrompt> choose_prompt(const Model& model, std::optional<std::string_view> name) {
  const Result<std::string_view> prompt = find_prompt(model, name);
  ENC8_TRY(prompt.status());
  if (prompt->empty()) return ChosenPrompt{};
  const Result<Tokenizer> tokenizer = Tokenizer::open(model);
  ENC8_TRY(tokenizer.status());
  return measure(*tokenizer, *prompt);
}

namespace text {

Result<ChosenPrompt> choose_prompt(const Model& model, const Tokenizer& tokenizer,
                                   std::optional<std::string_view> name) {
  const Result<std::string_view> prompt = find_prompt(model, name);
  ENC8_TRY(prompt.status());
  if (prompt->empty()) return ChosenPrompt{};
  return measure(tokenizer, *prompt);
}

PromptJoiner::PromptJoiner(detail::MemoryPlan& memory, const Model& model, size_t max_tokens)
    : text_bytes_(max_tokens * kBytesPerToken) {
  const size_t longest = longest_prompt(model);
  bytes_ = memory.array<char>(longest == 0 ? 0 : detail::saturating_add(longest, text_bytes_));
}

Result<std::string_view> PromptJoiner::join(std::string_view prompt, std::string_view text,
                                            const Tokenizer& tokenizer, std::span<int32_t> ids) const {
  if (prompt.empty()) return text;
  size_t kept = std::min(text.size(), text_bytes_);
  while (kept > 0 && kept < text.size() && is_continuation(text[kept])) --kept;
  const std::string_view joined(bytes_, prompt.size() + kept);
  std::copy_n(text.begin(), kept, std::ranges::copy(prompt, bytes_).out);
  if (kept == text.size()) return joined;

  const Result<size_t> length = tokenizer.encode(joined, ids);
  if (length.status().code() == Code::kOverLimit) return joined;
  ENC8_TRY(length.status());
  return fail(Code::kBadArgument,
              "the first {} bytes of the text have only {} tokens, and no more fit behind a prompt", kept,
              *length);
}

}  // namespace text
}  // namespace enc8
