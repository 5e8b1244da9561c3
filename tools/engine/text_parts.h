#pragma once

// Calls on a TextSession that is sized for the texts at hand. So short texts run many at once, and take no
// memory for the thousands of tokens that a model may allow. Each batch is an interruption point.

#include <functional>

#include "engine/engine.h"

namespace enc8::tools {

// So that a text which is too long is refused before any time goes into those that precede it.
TextStatus check_lengths(const Tokenizer& tokenizer, std::string_view prompt, const Texts& texts);

// Calls `task` on consecutive parts of the texts; `first` is the index of a part's first. It may get a part
// again, with a larger session. A culprit in the result counts from the start of all.
using PartTask = std::function<TextStatus(TextSession& session, const Texts& part, size_t first,
                                          const TextOptions& options)>;
TextStatus run_in_parts(Engine& engine, const Texts& texts, const TextOptions& options, const PartTask& task);

// For a task that reads long texts in windows, which are then as long as the model allows.
TextStatus run_in_windows(Engine& engine, const Texts& texts,
                          const std::function<TextStatus(TextSession&)>& task);

}  // namespace enc8::tools
