#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "enc8/arena.h"
#include "enc8/encoder.h"
#include "enc8/model.h"
#include "enc8/spans.h"
#include "enc8/status.h"
#include "enc8/texts.h"
#include "enc8/tokenizer.h"

namespace enc8 {

// A Status that also knows which text or pair is at fault, where one is.
class [[nodiscard]] TextStatus : public Status {
 public:
  TextStatus(const Status& status = {}) : Status(status) {}
  TextStatus(const Status& failure, size_t culprit);

  // An index into the call's texts. The message then begins with it: "text 7: ...".
  std::optional<size_t> culprit() const { return culprit_; }
  // The message without that beginning, for a caller that has its own name for the text.
  const char* cause() const { return message() + cause_offset_; }

 private:
  std::optional<size_t> culprit_;
  size_t cause_offset_ = 0;
};

// For a caller that tokenizes by itself. It puts `text` before each of its own, and gives `tokens` to a
// Session as Inputs::prompt_tokens.
struct ChosenPrompt {
  std::string_view text;
  size_t tokens = 0;
};

// `name` is as Texts::prompt.
Result<ChosenPrompt> choose_prompt(const Model& model, std::optional<std::string_view> name = {});

// A way to stop a long call. `requested` is asked on the calling thread before each batch, and true ends the
// call with Code::kInterrupted.
struct Interrupt {
  bool (*requested)(void* context) = nullptr;
  void* context = nullptr;
};

// Turns any number of texts or pairs into embeddings, scores, entities or answers. It tokenizes them, gives
// pairs their token types, and runs them in batches. No call allocates, and a text's result has the same bits
// in any company.
//
// This is a handle, valid as long as the model's bytes, its arena's buffer and its encoder's are. It takes
// one call at a time, and a failed one leaves it usable.
class TextSession {
 public:
  // Exactly what `create` takes from its arena on this CPU, for an encoder prepared with `options`.
  // Limits::batch is how many texts run together: 32 for each thread is fast, and 1 takes the least memory.
  // Limits::tokens can lower the tokenizer's limit; 0 keeps it.
  static Result<size_t> bytes_needed(const Model& model, const Limits& limits, const Options& options = {});

  // The part of that which is not a Session's. It is the same on every CPU: add it to portable_arena_sizes.
  static Result<size_t> extra_bytes(const Model& model, const Limits& limits);

  // `encoder` was prepared from `model`. More than one thread needs an executor, as for a Session.
  static Result<TextSession> create(const Model& model, const Encoder& encoder, const Limits& limits,
                                    Arena& arena, Executor executor = {});

  // Each call writes a row of `out` for each text, in their order. After a failure, some rows may be written.

  // Rows of Config::embedding_size: embeddings, for HeadKind::kPooling.
  TextStatus embed(const Texts& texts, std::span<float> out, const TextOptions& options = {});

  // Rows of Config::labels: logits, for HeadKind::kClassifier.
  TextStatus classify(const Texts& texts, std::span<float> out, const TextOptions& options = {});

  // The same, turned into scores as Config::scoring says.
  TextStatus score(const Texts& texts, std::span<float> out, const TextOptions& options = {});

  // One score for each of `texts`, from a classifier with one output. `prompt` is as Texts::prompt.
  TextStatus rerank(std::string_view query, const Strings& texts, std::span<float> scores,
                    const TextOptions& options = {}, std::optional<std::string_view> prompt = {});

  // These two take texts and contexts of any length, in overlapping windows of at most max_tokens().

  // For HeadKind::kTokenClassifier. `sink` gets the entities in the order of the texts and of their offsets,
  // on the calling thread. They never overlap.
  TextStatus tag(const Strings& texts, const EntitySink& sink, const TagOptions& options = {});

  // For HeadKind::kQuestionAnswering. The two lists pair up as in Texts::pairs.
  TextStatus answer(const Strings& questions, const Strings& contexts, std::span<Answer> out,
                    const AnswerOptions& options = {});

  // For all later calls.
  void set_interrupt(const Interrupt& interrupt);

  // The most tokens that a text or a pair may have, special tokens included.
  size_t max_tokens() const;

 private:
  struct State;
  explicit TextSession(State* state) : state_(state) {}

  State* state_;
};

}  // namespace enc8
