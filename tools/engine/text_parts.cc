#include "engine/text_parts.h"

#include <algorithm>
#include <exception>
#include <string>
#include <vector>

#include "io/interruption.h"

namespace enc8::tools {
namespace {

// Enough that a part's last batch, which is seldom full, does not matter.
constexpr size_t kPartBytesPerThread = 32768;
// More than a text's special tokens and a usual prompt.
constexpr size_t kAddedTokens = 16;

size_t bytes_of(const Texts& texts, size_t index) {
  return texts.first_of(index).size() + (texts.second ? texts.second_of(index).size() : 0);
}

// A session is the judge of lists that make no pairs.
bool is_plain_case(const Texts& texts) {
  return texts.size() > 0 &&
         (!texts.second || texts.second->size() == 1 || texts.second->size() == texts.size());
}

// Some consecutive texts.
struct Part {
  Texts texts() const {
    Texts some = all;
    some.first = {this, count, [](const void* source, size_t index) {
                    const Part& part = *static_cast<const Part*>(source);
                    return part.all.first_of(part.first + index);
                  }};
    if (!all.second) return some;
    some.second = {this, count, [](const void* source, size_t index) {
                     const Part& part = *static_cast<const Part*>(source);
                     return part.all.second_of(part.first + index);
                   }};
    return some;
  }

  const Texts& all;
  size_t first = 0, count = 0;
  size_t longest = 0;  // in bytes
};

Part next_part(const Texts& texts, size_t first, size_t most_bytes) {
  Part part = {texts, first};
  for (size_t bytes = 0; first + part.count < texts.size() && bytes < most_bytes; ++part.count) {
    const size_t length = bytes_of(texts, first + part.count);
    part.longest = std::max(part.longest, length);
    bytes += length + kAddedTokens;
  }
  return part;
}

// No exception may pass through the library, so one waits here until the call has returned.
TextStatus interruptibly(TextSession& session, const std::function<TextStatus(TextSession&)>& call) {
  std::exception_ptr thrown;
  const auto requested = [](void* slot) {
    try {
      interruption_point();
      return false;
    } catch (...) {
      *static_cast<std::exception_ptr*>(slot) = std::current_exception();
      return true;
    }
  };
  session.set_interrupt({requested, &thrown});
  const TextStatus status = call(session);
  session.set_interrupt({});
  if (thrown) std::rethrow_exception(thrown);
  return status;
}

// A token nearly always takes a byte or more. Where normalizing or a prompt makes more of them, the session
// refuses the part, and a larger one takes it.
TextStatus run_part(Engine& engine, const Part& part, const TextOptions& options, const PartTask& task) {
  const size_t limit = engine.tokenizer().max_tokens();
  for (size_t tokens = std::min(part.longest + kAddedTokens, limit);;) {
    TextSession& session = engine.text_session(part.count, tokens);
    const bool largest = session.max_tokens() == limit;
    TextOptions own = options;
    own.truncate = options.truncate && largest;
    const TextStatus status =
        interruptibly(session, [&](TextSession&) { return task(session, part.texts(), part.first, own); });
    if (largest || status.code() != Code::kOverLimit) return status;
    tokens = 2 * session.max_tokens();
  }
}

}  // namespace

// A token takes at least a byte of text, apart from a few that a tokenizer adds. So only long texts need a
// look.
TextStatus check_lengths(const Tokenizer& tokenizer, std::string_view prompt, const Texts& texts) {
  std::vector<int32_t> ids;
  for (size_t i = 0; is_plain_case(texts) && i < texts.size(); ++i) {
    if (prompt.size() + bytes_of(texts, i) + kAddedTokens <= tokenizer.max_tokens()) continue;
    interruption_point();
    ids.resize(tokenizer.max_tokens());
    std::string prompted;
    const std::string_view first =
        prompt.empty() ? texts.first_of(i) : prompted.append(prompt).append(texts.first_of(i));
    const Result<size_t> length = texts.second ? tokenizer.encode_pair(first, texts.second_of(i), ids, {})
                                               : tokenizer.encode(first, ids);
    if (!length) return {length.status(), i};
  }
  return {};
}

TextStatus run_in_parts(Engine& engine, const Texts& texts, const TextOptions& options,
                        const PartTask& task) {
  if (!is_plain_case(texts)) return task(engine.text_session(1, kAddedTokens), texts, 0, options);
  for (size_t first = 0; first < texts.size();) {
    const Part part = next_part(texts, first, kPartBytesPerThread * engine.threads());
    const TextStatus status = run_part(engine, part, options, task);
    if (const std::optional<size_t> culprit = status.culprit())
      return {Status(status.code(), status.cause()), first + *culprit};
    if (!status) return status;
    first += part.count;
  }
  return {};
}

TextStatus run_in_windows(Engine& engine, const Texts& texts,
                          const std::function<TextStatus(TextSession&)>& task) {
  // Normalizing makes at most 11 bytes of one, for U+FDFA.
  constexpr size_t kTokensPerByte = 11, kLeastWindow = 512;
  const size_t longest = is_plain_case(texts) ? next_part(texts, 0, SIZE_MAX).longest : 0;
  const size_t tokens = kLeastWindow + kTokensPerByte * std::min(longest, Limits::kMaxTokens);
  // Even one text may be many windows.
  return interruptibly(engine.text_session(std::max(texts.size(), 4 * engine.threads()), tokens), task);
}

}  // namespace enc8::tools
