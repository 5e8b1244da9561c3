// The text session's calls of enc8_text.h. They go into the library enc8_text.

#include "enc8/text_session.h"

#include <algorithm>

#include "c/checks.h"
#include "c/translate.h"
#include "enc8/enc8.h"

using namespace enc8;
using namespace enc8::c;

namespace {

using Call = TextStatus (TextSession::*)(const Texts&, std::span<float>, const TextOptions&);

Status check_strings(const char* name, const enc8_strings& strings) {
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
  ENC8_TRY(check_strings("texts.first", texts->first));
  return check_strings("texts.second", texts->second);
}

Strings view(const enc8_strings& strings) {
  const auto get = [](const void* source, size_t index) {
    const auto& [values, count, sizes] = *static_cast<const enc8_strings*>(source);
    return sizes ? std::string_view(values[index], sizes[index]) : std::string_view(values[index]);
  };
  return Strings(&strings, strings.count, get);
}

enc8_status answer(Call call, enc8_text_session* session, const enc8_texts* texts, float* out, size_t count,
                   size_t* culprit) {
  if (culprit) *culprit = SIZE_MAX;
  ENC8_REQUIRE(check_handle("session", session));
  ENC8_REQUIRE(check_texts(texts));
  ENC8_REQUIRE(check_buffer("out", out, count));

  Texts viewed = view(texts->first);
  if (texts->second.values) viewed.second = view(texts->second);
  const TextStatus status =
      (load<TextSession>(session).*call)(viewed, {out, count}, {.truncate = texts->truncate});
  if (culprit) *culprit = status.culprit().value_or(SIZE_MAX);
  return to_c(status);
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
  return answer(&TextSession::embed, session, texts, out, count, culprit);
}

enc8_status enc8_text_session_classify(enc8_text_session* session, const enc8_texts* texts, float* out,
                                       size_t count, size_t* culprit) {
  return answer(&TextSession::classify, session, texts, out, count, culprit);
}

enc8_status enc8_text_session_score(enc8_text_session* session, const enc8_texts* texts, float* out,
                                    size_t count, size_t* culprit) {
  return answer(&TextSession::score, session, texts, out, count, culprit);
}
