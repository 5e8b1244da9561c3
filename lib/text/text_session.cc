#include "enc8/text_session.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>
#include <new>

#include "base/fail.h"
#include "base/sizes.h"
#include "text/text_batch.h"

namespace enc8 {

using detail::fail;
using text::TextBatch;

namespace {

// Room for the state at any alignment. A constant, so that a size from one CPU holds on another.
constexpr size_t kStateBytes = 192;

using Head = Status (Session::*)(const Inputs&, std::span<float>);

// What a session for these limits is made of.
struct Plan {
  Tokenizer tokenizer;
  Limits limits;
  size_t session_bytes;
  size_t extra_bytes;
};

Result<Plan> make_plan(const Model& model, Limits limits, const Options& options) {
  const Result<Tokenizer> tokenizer = Tokenizer::open(model);
  ENC8_TRY(tokenizer.status());
  if (limits.tokens == 0 || limits.tokens > tokenizer->max_tokens()) limits.tokens = tokenizer->max_tokens();
  const Result<size_t> session_bytes = Session::bytes_needed(model, limits, options);
  ENC8_TRY(session_bytes.status());
  return Plan{*tokenizer, limits, *session_bytes, kStateBytes + TextBatch::bytes_needed(limits)};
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
  TextStatus answer(Head head, size_t row_size, const Texts& texts, std::span<float> out,
                    const TextOptions& options) {
    ENC8_TRY(check_sizes(texts, row_size, out.size()));
    if (busy.test_and_set(std::memory_order_acquire)) {
      return fail(Code::kBadArgument, "this session is in use by another call; give each thread its own");
    }
    const TextStatus status = run_batches(head, row_size, texts, out, options);
    busy.clear(std::memory_order_release);
    return status;
  }

  TextStatus run_batches(Head head, size_t row_size, const Texts& texts, std::span<float> out,
                         const TextOptions& options) {
    bool one_by_one = false;  // after a batch has failed, to find the text that made it fail
    for (size_t first = 0; first < texts.size();) {
      batch.clear();
      do {
        const size_t index = first + batch.size();
        if (const Status added = batch.add(texts, index, options); !added) return {added, index};
      } while (!one_by_one && !batch.full() && first + batch.size() < texts.size());

      const Status status =
          (session.*head)(batch.pad(), out.subspan(first * row_size, batch.size() * row_size));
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

  Encoder encoder;
  Session session;
  TextBatch batch;
  std::atomic_flag busy;
};

Result<size_t> TextSession::bytes_needed(const Model& model, const Limits& limits, const Options& options) {
  const Result<Plan> plan = make_plan(model, limits, options);
  ENC8_TRY(plan.status());
  return plan->session_bytes + plan->extra_bytes;
}

Result<size_t> TextSession::extra_bytes(const Model& model, const Limits& limits) {
  const Result<Plan> plan = make_plan(model, limits, {});
  ENC8_TRY(plan.status());
  return plan->extra_bytes;
}

Result<TextSession> TextSession::create(const Model& model, const Encoder& encoder, const Limits& limits,
                                        Arena& arena, Executor executor) {
  const Config& config = encoder.config();
  const Result<Plan> plan = make_plan(model, limits, {.isa = encoder.isa()});
  ENC8_TRY(plan.status());
  if (config.vocabulary != model.config().vocabulary || config.width != model.config().width) {
    return fail(Code::kBadArgument, "the encoder was not prepared from this model");
  }

  // The session is made in a view of the arena, so that a failure takes nothing from the arena itself.
  const size_t available = arena.remaining();
  Arena view({arena.take(0, "")->data(), available - std::min(available, plan->extra_bytes)});
  const Result<Session> session = Session::create(encoder, plan->limits, view, executor);
  if (session.status().code() == Code::kArenaTooSmall) {
    return fail(Code::kArenaTooSmall, "the arena has {} bytes left, and needs {} for the text session",
                available, plan->session_bytes + plan->extra_bytes);
  }
  ENC8_TRY(session.status());

  static_assert(sizeof(State) + alignof(State) <= kStateBytes && std::is_trivially_destructible_v<State>);
  void* place = arena.take(available - view.remaining(), "")->last(plan->extra_bytes).data();
  size_t room = kStateBytes;
  std::align(alignof(State), sizeof(State), place, room);
  const TextBatch batch(plan->tokenizer, plan->limits, config.token_types > 1,
                        static_cast<std::byte*>(place) + sizeof(State));
  return TextSession(new (place) State{encoder, *session, batch});
}

TextStatus TextSession::embed(const Texts& texts, std::span<float> out, const TextOptions& options) {
  const Config& config = state_->session.config();
  if (config.head != HeadKind::kPooling) {
    return fail(Code::kUnsupported, "this model makes no embeddings: it has no pooling head");
  }
  return state_->answer(&Session::embed, config.embedding_size, texts, out, options);
}

TextStatus TextSession::classify(const Texts& texts, std::span<float> out, const TextOptions& options) {
  const Config& config = state_->session.config();
  if (config.head != HeadKind::kClassifier) {
    return fail(Code::kUnsupported, "this model gives no scores: it has no classification head");
  }
  return state_->answer(&Session::classify, config.labels, texts, out, options);
}

TextStatus TextSession::score(const Texts& texts, std::span<float> out, const TextOptions& options) {
  const TextStatus status = classify(texts, out, options);
  const size_t labels = state_->session.config().labels;
  for (size_t first = 0; status && first < out.size(); first += labels) {
    state_->encoder.logits_to_scores(out.subspan(first, labels));
  }
  return status;
}

size_t TextSession::max_tokens() const { return state_->session.limits().tokens; }

}  // namespace enc8
