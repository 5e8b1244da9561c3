#include "engine/spans.h"

#include <algorithm>

namespace enc8::tools {
namespace {

size_t count_code_points(std::string_view text) {
  return static_cast<size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

// Counts on from `before`, an earlier span of the same text if there is one, so that a text is read once.
TextSpan span_of(std::string_view text, size_t start, size_t end, const TextSpan* before) {
  const size_t counted = before ? static_cast<size_t>(before->text.data() - text.data()) : 0;
  TextSpan span = {.text = text.substr(start, end - start)};
  span.start = (before ? before->start : 0) + count_code_points(text.substr(counted, start - counted));
  span.end = span.start + count_code_points(span.text);
  return span;
}

}  // namespace

TextStatus tag_texts(TextSession& session, const Strings& texts, const TagOptions& options,
                     std::vector<std::vector<TextSpan>>& out) {
  out.assign(texts.size(), {});
  const auto keep = [&](const Entity& entity) {
    std::vector<TextSpan>& spans = out[entity.text];
    TextSpan span =
        span_of(texts[entity.text], entity.start, entity.end, spans.empty() ? nullptr : &spans.back());
    span.label = entity.label;
    span.score = entity.score;
    spans.push_back(span);
  };
  return session.tag(texts, keep, options);
}

TextStatus answer_questions(TextSession& session, const Texts& pairs, const AnswerOptions& options,
                            std::vector<TextSpan>& out) {
  if (!pairs.second) return Status(Code::kBadArgument, "the questions have no contexts");
  std::vector<Answer> answers(pairs.size());
  const TextStatus status = session.answer(pairs.first, *pairs.second, answers, options);
  out.clear();
  for (size_t i = 0; status && i < answers.size(); ++i) {
    out.push_back(span_of(pairs.second_of(i), answers[i].start, answers[i].end, nullptr));
    out.back().score = answers[i].score;
  }
  return status;
}

}  // namespace enc8::tools
