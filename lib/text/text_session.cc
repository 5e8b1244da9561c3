#include "enc8/text_session.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <tuple>

#include "base/fail.h"
#include "platform/session_gate.h"
#include "text/answers.h"
#include "text/entities.h"
#include "text/prompts.h"
#include "text/text_batch.h"
#include "text/windows.h"

namespace enc8 {

using detail::fail;
using detail::MemoryPlan;

namespace {

// Room for the state. A constant, so that a size from one CPU holds on another.
constexpr size_t kStateBytes = 1024;

using Head = Status (Session::*)(const Inputs&, std::span<float>);

// What a text session has beside its Session.
struct Buffers {
  Buffers(MemoryPlan& memory, const Model& model, const Tokenizer& tokenizer, const Limits& limits)
      : state(memory.array<std::byte>(kStateBytes)),
        batch(memory, limits, tokenizer.padding_id(), model.config().token_types > 1),
        joiner(memory, model, limits.tokens),
        windows(memory, model.config(), limits) {}

  std::byte* state;
  text::TextBatch batch;
  text::PromptJoiner joiner;
  text::Windows windows;
};

// What a session for these limits is made of.
struct Plan {
  Tokenizer tokenizer;
  Limits limits;
  size_t extra_bytes;
  size_t all_bytes;
};

Result<Plan> make_plan(const Model& model, Limits limits, const Options& options) {
  const Result<Tokenizer> tokenizer = Tokenizer::open(model);
  ENC8_TRY(tokenizer.status());
  if (limits.tokens == 0 || limits.tokens > tokenizer->max_tokens()) limits.tokens = tokenizer->max_tokens();
  const Result<size_t> session_bytes = Session::bytes_needed(model, limits, options);
  ENC8_TRY(session_bytes.status());
  MemoryPlan counter;
  static_cast<void>(Buffers(counter, model, *tokenizer, limits));
  const size_t all_bytes = detail::saturating_add(*session_bytes, counter.bytes_needed());
  if (all_bytes == SIZE_MAX) return fail(Code::kOverLimit, "the text session is too large for this machine");
  return Plan{*tokenizer, limits, counter.bytes_needed(), all_bytes};
}

Status check_sizes(const Texts& texts, size_t row_size, size_t out_size) {
  const size_t firsts = texts.first.size(), seconds = texts.second ? texts.second->size() : firsts;
  if (firsts != seconds && firsts != 1 && seconds != 1) {
    return fail(Code::kBadShape, "{} first texts and {} second texts do not make pairs", firsts, seconds);
  }
  if (out_size != detail::saturating_multiply(texts.size(), row_size)) {
    return fail(Code::kBadShape, "out has {} values; expected {} rows of {}", out_size, texts.size(),
                row_size);
  }
  return {};
}

}  // namespace

TextStatus::TextStatus(const Status& failure, size_t culprit)
    : Status(fail(failure.code(), "text {}: {}", culprit, failure.message())),
      culprit_(culprit),
      cause_offset_(std::strlen(fail(failure.code(), "text {}: ", culprit).message())) {}

struct TextSession::State {
  // A row of `out` for each text.
  TextStatus run_head(Head head, const Texts& texts, std::span<float> out, const TextOptions& options) {
    ENC8_TRY(check_sizes(texts, session.config().head_outputs(), out.size()));
    const Result<ChosenPrompt> prompt = text::choose_prompt(model, tokenizer, texts.prompt);
    ENC8_TRY(prompt.status());
    return gate.enter([&] { return run_batches(head, texts, *prompt, out, options); });
  }

  TextStatus run_batches(Head head, const Texts& texts, const ChosenPrompt& prompt, std::span<float> out,
                         const TextOptions& options) {
    text::TextBatch& batch = buffers.batch;
    const size_t row_size = session.config().head_outputs();
    bool one_by_one = false;  // after a batch has failed, to find the text that made it fail
    for (size_t first = 0; first < texts.size();) {
      ENC8_TRY(text::check_interrupt(interrupt));
      batch.clear();
      do {
        const size_t index = first + batch.size();
        if (const Status added = add_text(texts, index, prompt.text, options); !added) return {added, index};
      } while (!one_by_one && !batch.full() && first + batch.size() < texts.size());

      Inputs inputs = batch.pad();
      inputs.prompt_tokens = prompt.tokens;
      const Status status = (session.*head)(inputs, out.subspan(first * row_size, batch.size() * row_size));
      if (status) {
        first += batch.size();
      } else if (batch.size() == 1) {
        return {status, first};
      } else {
        one_by_one = true;
      }
    }
    return {};
  }

  Status add_text(const Texts& texts, size_t index, std::string_view prompt, const TextOptions& options) {
    const auto [ids, types] = buffers.batch.next_row();
    const Result<std::string_view> first = buffers.joiner.join(prompt, texts.first_of(index), tokenizer, ids);
    ENC8_TRY(first.status());
    const Result<size_t> length =
        texts.second ? tokenizer.encode_pair(*first, texts.second_of(index), ids, types, options)
                     : tokenizer.encode(*first, ids, options);
    ENC8_TRY(length.status());
    if (!texts.second) std::fill_n(types.begin(), *length, 0);
    buffers.batch.add_row(*length);
    return {};
  }

  // Windows of `tokens`, which overlap by that many over `overlap_divisor`.
  TextStatus run_windows(const Texts& texts, size_t tokens, size_t overlap_divisor,
                         text::WindowReader& reader) {
    const text::Table table = text::Table::view(tokenizer);
    const size_t overlap = std::min(tokens / overlap_divisor, text::Window::kMaxOverlap);
    return gate.enter([&] {
      return buffers.windows.run({texts, tokens, overlap, table, session, buffers.batch, interrupt, reader});
    });
  }

  Model model;
  Tokenizer tokenizer;
  Encoder encoder;
  Session session;
  Buffers buffers;
  Interrupt interrupt = {};
  detail::SessionGate gate = {};
};

Result<size_t> TextSession::bytes_needed(const Model& model, const Limits& limits, const Options& options) {
  const Result<Plan> plan = make_plan(model, limits, options);
  ENC8_TRY(plan.status());
  return plan->all_bytes;
}

Result<size_t> TextSession::extra_bytes(const Model& model, const Limits& limits) {
  const Result<Plan> plan = make_plan(model, limits, {});
  ENC8_TRY(plan.status());
  return plan->extra_bytes;
}

Result<TextSession> TextSession::create(const Model& model, const Encoder& encoder, const Limits& limits,
                                        Arena& arena, Executor executor) {
  const Result<Plan> plan = make_plan(model, limits, {.isa = encoder.isa()});
  ENC8_TRY(plan.status());
  const auto sizes = [](const Config& c) {
    return std::tuple(c.vocabulary, c.width, c.head, c.head_outputs());
  };
  if (sizes(encoder.config()) != sizes(model.config())) {
    return fail(Code::kBadArgument, "the encoder was not prepared from this model");
  }

  // The session is made in a view of the arena, so that a failure takes nothing from the arena itself.
  const size_t available = arena.remaining();
  Arena view({arena.take(0, "")->data(), available - std::min(available, plan->extra_bytes)});
  const Result<Session> session = Session::create(encoder, plan->limits, view, executor);
  if (session.status().code() == Code::kArenaTooSmall) {
    return fail(Code::kArenaTooSmall, "the arena has {} bytes left, and needs {} for the text session",
                available, plan->all_bytes);
  }
  ENC8_TRY(session.status());

  static_assert(sizeof(State) <= kStateBytes && std::is_trivially_destructible_v<State>);
  MemoryPlan memory(arena.take(available - view.remaining(), "")->last(plan->extra_bytes));
  const Buffers buffers(memory, model, plan->tokenizer, plan->limits);
  return TextSession(new (buffers.state) State{model, plan->tokenizer, encoder, *session, buffers});
}

TextStatus TextSession::embed(const Texts& texts, std::span<float> out, const TextOptions& options) {
  if (state_->session.config().head != HeadKind::kPooling) {
    return fail(Code::kUnsupported, "this model makes no embeddings: it has no pooling head");
  }
  return state_->run_head(&Session::embed, texts, out, options);
}

TextStatus TextSession::classify(const Texts& texts, std::span<float> out, const TextOptions& options) {
  if (state_->session.config().head != HeadKind::kClassifier) {
    return fail(Code::kUnsupported, "this model gives no scores: it has no classification head");
  }
  return state_->run_head(&Session::classify, texts, out, options);
}

TextStatus TextSession::score(const Texts& texts, std::span<float> out, const TextOptions& options) {
  const TextStatus status = classify(texts, out, options);
  const size_t labels = state_->session.config().labels;
  for (size_t first = 0; status && first < out.size(); first += labels) {
    state_->encoder.logits_to_scores(out.subspan(first, labels));
  }
  return status;
}

TextStatus TextSession::rerank(std::string_view query, const Strings& texts, std::span<float> scores,
                               const TextOptions& options, std::optional<std::string_view> prompt) {
  if (const Config& config = state_->session.config();
      config.head != HeadKind::kClassifier || config.labels != 1) {
    return fail(Code::kUnsupported, "this model is not a reranker, which is a classifier with one output");
  }
  Texts pairs = Texts::pairs(query, texts);
  pairs.prompt = prompt;
  return score(pairs, scores, options);
}

TextStatus TextSession::tag(const Strings& texts, const EntitySink& sink, const TagOptions& options) {
  if (state_->session.config().head != HeadKind::kTokenClassifier) {
    return fail(Code::kUnsupported, "this model finds no entities: it has no head for token classification");
  }
  text::EntityFinder finder(state_->model, options, sink);
  return state_->run_windows(texts, max_tokens(), 4, finder);
}

TextStatus TextSession::answer(const Strings& questions, const Strings& contexts, std::span<Answer> out,
                               const AnswerOptions& options) {
  if (state_->session.config().head != HeadKind::kQuestionAnswering) {
    return fail(Code::kUnsupported, "this model answers no questions: it has no head for question answering");
  }
  if (options.max_tokens == 0)
    return fail(Code::kBadArgument, "an answer must be allowed at least one token");
  const Texts pairs = Texts::pairs(questions, contexts);
  ENC8_TRY(check_sizes(pairs, 1, out.size()));
  text::AnswerFinder finder(options, text::Table::view(state_->tokenizer).frame.opening.size() != 0, out);
  return state_->run_windows(pairs, std::min(max_tokens(), text::AnswerFinder::kWindowTokens), 2, finder);
}

void TextSession::set_interrupt(const Interrupt& interrupt) { state_->interrupt = interrupt; }

size_t TextSession::max_tokens() const { return state_->session.limits().tokens; }

}  // namespace enc8
