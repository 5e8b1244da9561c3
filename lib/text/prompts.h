#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "base/memory_plan.h"
#include "enc8/text_session.h"
#include "enc8/tokenizer.h"

namespace enc8::text {

// For a caller that has the tokenizer open. Opening verifies its table, which takes half as long as a
// sentence's run.
Result<ChosenPrompt> choose_prompt(const Model& model, const Tokenizer& tokenizer,
                                   std::optional<std::string_view> name);

// Puts a prompt before a text. The two are tokenized as one string, since a token can span the seam.
class PromptJoiner {
 public:
  // Takes no memory for a model whose prompts are all empty.
  PromptJoiner(detail::MemoryPlan& memory, const Model& model, size_t max_tokens);

  // `prompt` is one of the model's. Of a very long text, the result has only a start that is itself past the
  // limit of `ids`, which are overwritten. It is valid until the next call.
  Result<std::string_view> join(std::string_view prompt, std::string_view text, const Tokenizer& tokenizer,
                                std::span<int32_t> ids) const;

 private:
  size_t text_bytes_;
  char* bytes_;
};

}  // namespace enc8::text
