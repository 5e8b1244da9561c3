// The text session's calls of enc8_text.h. They go into the library enc8_text.

#include "enc8/text_session.h"

#include <algorithm>
#include <functional>

#include "c/checks.h"
#include "c/translate.h"
#include "enc8/enc8.h"

using namespace enc8;
using namespace enc8::c;

namespace {

Status check_strings(const char* name, const enc8_strings* given) {
  ENC8_TRY(check_pointer(name, given));
  const enc8_strings& strings = *given;
  ENC8_TRY(check_buffer(name, strings.values, strings.count));
  for (size_t i = 0; i < strings.count; ++i) {
    const bool empty = strings.sizes && strings.sizes[i] == 0;
    if (!strings.values[i] && !empty) return detail::fail(Code::kBadArgument, "{}[{}] is null", name, i);
  }
  return {};
}

Status check_texts(const enc8_texts* texts) {
  ENC8_TRY(check_pointer("texts", texts));
  if (std::ranges::any_of(texts->reserved, std::identity())) {
    return detail::fail(Code::kBadArgument, "texts.reserved is not all zeros");
  }
  ENC8_TRY(check_strings("texts.first", &texts->first));
  return check_strings("texts.second", &texts->second);
}

Strings view(const enc8_strings& strings) {
  const auto get = [](const void* source, size_t index) {
    const auto& [values, count, sizes] = *static_cast<const enc8_strings*>(source);
    return sizes ? std::string_view(values[index], sizes[index]) : std::string_view(values[index]);
  };
  return Strings(&strings, strings.count, get);
}

enc8_status report(const TextStatus& status, size_t* culprit) {
  if (culprit) *culprit = status.culprit().value_or(SIZE_MAX);
  return to_c(status);
}

// `call` is like TextSession::embed.
template <class Call>
enc8_status write_rows(const Call& call, enc8_text_session* session, const enc8_texts* texts, float* out,
                       size_t count, size_t* culprit) {
  if (culprit) *culprit = SIZE_MAX;
  ENC8_REQUIRE(check_handle("session", session));
  ENC8_REQUIRE(check_texts(texts));
  ENC8_REQUIRE(check_buffer("out", out, count));

  Texts viewed = view(texts->first);
  if (texts->second.values) viewed.second = view(texts->second);
  if (texts->prompt) viewed.prompt = texts->prompt;
  return report(std::invoke(call, load<TextSession>(session), viewed, std::span(out, count),
                            TextOptions{.truncate = texts->truncate}),
                culprit);
}

TextStatus rerank(TextSession session, const Texts& texts, std::span<float> scores,
                  const TextOptions& options) {
  if (texts.first.size() != 1) return detail::fail(Code::kBadShape, "texts.first is not one query");
  return session.rerank(texts.first[0], texts.second.value_or(Strings(nullptr, 0, nullptr)), scores, options,
                        texts.prompt);
}

}  // namespace

enc8_status enc8_text_session_bytes_needed(const enc8_model* model, const enc8_limits* limits,
                                           const enc8_options* options, size_t* bytes) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_pointer("limits", limits));
  ENC8_REQUIRE(check_options(options));
  ENC8_REQUIRE(check_pointer("bytes", bytes));
  return deliver(TextSession::bytes_needed(load<Model>(model), from_c(limits), from_c(options)), bytes);
}

enc8_status enc8_text_session_extra_bytes(const enc8_model* model, const enc8_limits* limits, size_t* bytes) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_pointer("limits", limits));
  ENC8_REQUIRE(check_pointer("bytes", bytes));
  return deliver(TextSession::extra_bytes(load<Model>(model), from_c(limits)), bytes);
}

enc8_status enc8_text_session_create(const enc8_model* model, const enc8_encoder* encoder,
                                     const enc8_limits* limits, enc8_arena* arena,
                                     const enc8_executor* executor, enc8_text_session* session) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_handle("encoder", encoder));
  ENC8_REQUIRE(check_pointer("limits", limits));
  ENC8_REQUIRE(check_arena(arena));
  ENC8_REQUIRE(check_pointer("session", session));
  BorrowedArena borrowed(arena);
  return deliver(TextSession::create(load<Model>(model), load<Encoder>(encoder), from_c(limits), borrowed,
                                     from_c(executor)),
                 session);
}

enc8_status enc8_text_session_max_tokens(const enc8_text_session* session, size_t* max_tokens) {
  ENC8_REQUIRE(check_handle("session", session));
  ENC8_REQUIRE(check_pointer("max_tokens", max_tokens));
  *max_tokens = load<TextSession>(session).max_tokens();
  return {};
}

enc8_status enc8_text_session_embed(enc8_text_session* session, const enc8_texts* texts, float* out,
                                    size_t count, size_t* culprit) {
  return write_rows(&TextSession::embed, session, texts, out, count, culprit);
}

enc8_status enc8_text_session_classify(enc8_text_session* session, const enc8_texts* texts, float* out,
                                       size_t count, size_t* culprit) {
  return write_rows(&TextSession::classify, session, texts, out, count, culprit);
}

enc8_status enc8_text_session_score(enc8_text_session* session, const enc8_texts* texts, float* out,
                                    size_t count, size_t* culprit) {
  return write_rows(&TextSession::score, session, texts, out, count, culprit);
}

enc8_status enc8_text_session_rerank(enc8_text_session* session, const enc8_texts* texts, float* scores,
                                     size_t count, size_t* culprit) {
  return write_rows(rerank, session, texts, scores, count, culprit);
}

enc8_status enc8_text_session_set_interrupt(enc8_text_session* session, bool (*requested)(void* context),
                                            void* context) {
  ENC8_REQUIRE(check_handle("session", session));
  load<TextSession>(session).set_interrupt({requested, context});
  return {};
}

enc8_status enc8_text_session_tag(enc8_text_session* session, const enc8_strings* texts,
                                  const enc8_tag_options* options, enc8_entity_sink sink, void* context,
                                  size_t* culprit) {
  if (culprit) *culprit = SIZE_MAX;
  const enc8_tag_options given = options ? *options : enc8_tag_options{};
  ENC8_REQUIRE(check_handle("session", session));
  ENC8_REQUIRE(check_strings("texts", texts));
  ENC8_REQUIRE(check_reserved("options", given.reserved));
  ENC8_REQUIRE(check_enumeration("options.aggregation", given.aggregation, ENC8_AGGREGATION_SIMPLE));
  if (!sink) return to_c(detail::fail(Code::kBadArgument, "sink is null"));
  const auto forward = [&](const Entity& entity) {
    const enc8_entity found = {entity.text, entity.label.data(), entity.score, entity.start, entity.end};
    sink(context, &found);
  };
  return report(
      load<TextSession>(session).tag(view(*texts), forward, {static_cast<Aggregation>(given.aggregation)}),
      culprit);
}

enc8_status enc8_text_session_answer(enc8_text_session* session, const enc8_strings* questions,
                                     const enc8_strings* contexts, const enc8_answer_options* options,
                                     enc8_answer* out, size_t count, size_t* culprit) {
  static_assert(sizeof(enc8_answer) == sizeof(Answer) &&
                offsetof(enc8_answer, start) == offsetof(Answer, start));
  if (culprit) *culprit = SIZE_MAX;
  const enc8_answer_options given = options ? *options : enc8_answer_options{};
  ENC8_REQUIRE(check_handle("session", session));
  ENC8_REQUIRE(check_strings("questions", questions));
  ENC8_REQUIRE(check_strings("contexts", contexts));
  ENC8_REQUIRE(check_reserved("options", given.reserved));
  ENC8_REQUIRE(check_buffer("out", out, count));
  AnswerOptions chosen = {.allow_empty = given.allow_empty};
  if (given.max_tokens != 0) chosen.max_tokens = given.max_tokens;
  return report(load<TextSession>(session).answer(view(*questions), view(*contexts),
                                                  {reinterpret_cast<Answer*>(out), count}, chosen),
                culprit);
}
