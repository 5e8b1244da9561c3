#pragma once

#include <vector>

#include "enc8/text_session.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {

// A text session in a dirty buffer of exactly its size, which ends at an unmapped page.
struct TextRunner {
  explicit TextRunner(Converted made, const Limits& limits = {.batch = 3}, Executor executor = kThreadPerTask)
      : converted(std::move(made)),
        base(converted.file.bytes(), {}),
        buffer(value_of(TextSession::bytes_needed(base.model, limits))),
        session(value_of(TextSession::create(base.model, base.encoder, limits, arena, executor))) {
    CHECK(arena.remaining() == 0);
  }

  std::vector<float> embed(const Texts& texts, const TextOptions& options = {}) {
    std::vector<float> out(texts.size() * base.model.config().embedding_size);
    require_ok(session.embed(texts, out, options));
    return out;
  }

  std::vector<float> classify(const Texts& texts) {
    std::vector<float> out(texts.size() * base.model.config().labels);
    require_ok(session.classify(texts, out));
    return out;
  }

  Converted converted;
  Runner base;
  Guarded<std::byte> buffer;
  Arena arena{buffer.span()};
  TextSession session;
};

}  // namespace enc8::testing
