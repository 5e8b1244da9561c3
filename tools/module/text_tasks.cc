// Samples that are texts.

#include <vector>

#include "engine/spans.h"
#include "engine/text_parts.h"
#include "module/bindings.h"
#include "module/gil.h"
#include "text/prompts.h"

namespace enc8::python {
namespace {

// A tuple cannot change while the GIL is released, and its strings keep their UTF-8 for as long as they live.
std::vector<std::string_view> views_of(const nb::tuple& texts) {
  std::vector<std::string_view> views;
  views.reserve(texts.size());
  for (const nb::handle text : texts) {
    if (!nb::isinstance<nb::str>(text)) {
      PyErr_Format(PyExc_TypeError, "text %zu is a %s, not a str", views.size(), nb::inst_name(text).c_str());
      throw nb::python_error();
    }
    Py_ssize_t size = 0;
    const char* start = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
    if (!start) throw nb::python_error();
    views.emplace_back(start, static_cast<size_t>(size));
  }
  return views;
}

// Texts or pairs, as Python gives them.
class GivenTexts {
 public:
  GivenTexts(const nb::tuple& firsts, const std::optional<nb::tuple>& seconds) : firsts_(views_of(firsts)) {
    if (seconds) seconds_ = views_of(*seconds);
  }

  Texts view() const { return seconds_ ? Texts::pairs(firsts_, *seconds_) : Texts(firsts_); }

 private:
  std::vector<std::string_view> firsts_;
  std::optional<std::vector<std::string_view>> seconds_;
};

TextStatus answer_part(Output output, TextSession& session, const Texts& part, std::span<float> out,
                       const TextOptions& options) {
  if (output == Output::kEmbeddings) return session.embed(part, out, options);
  if (output == Output::kLogits) return session.classify(part, out, options);
  return session.rerank(part.first_of(0), part.second.value(), out, options, part.prompt);
}

Results::Array answer_texts(Runner& runner, Output output, const nb::tuple& firsts,
                            const std::optional<nb::tuple>& seconds, const std::optional<std::string>& prompt,
                            bool truncate) {
  const GivenTexts given(firsts, seconds);
  Texts texts = given.view();
  texts.prompt = prompt;
  const std::shared_ptr<tools::Engine> engine = engine_for(runner, output);
  const size_t width = output == Output::kRelevance ? 1 : engine->config().head_outputs();
  Results results({texts.size(), width});
  const auto task = [&](TextSession& session, const Texts& part, size_t first, const TextOptions& options) {
    return answer_part(output, session, part, results.values().subspan(first * width, part.size() * width),
                       options);
  };
  without_gil([&] {
    if (!truncate && texts.size() > 1) {
      const Tokenizer& tokenizer = engine->tokenizer();
      const ChosenPrompt chosen =
          tools::require(text::choose_prompt(engine->model(), tokenizer, texts.prompt));
      tools::require(tools::check_lengths(tokenizer, chosen.text, texts));
    }
    tools::require(run_in_parts(*engine, texts, {.truncate = truncate}, task));
  });
  return results.release();
}

nb::list listed(std::span<const tools::TextSpan> spans) {
  nb::list tuples;
  for (const tools::TextSpan& span : spans)
    tuples.append(nb::make_tuple(to_str(span.label), span.score, span.start, span.end, to_str(span.text)));
  return tuples;
}

nb::list tag(Runner& runner, const nb::tuple& texts, bool simple) {
  tools::require_head(runner.model().config(), HeadKind::kTokenClassifier);
  const GivenTexts given(texts, {});
  const TagOptions options = {simple ? Aggregation::kSimple : Aggregation::kFirst};
  const std::shared_ptr<tools::Engine> engine = runner.engine();
  std::vector<std::vector<tools::TextSpan>> found;
  const auto task = [&](TextSession& session) {
    return tag_texts(session, given.view().first, options, found);
  };
  without_gil([&] { tools::require(run_in_windows(*engine, given.view(), task)); });
  nb::list entities;
  for (const std::vector<tools::TextSpan>& spans : found) entities.append(listed(spans));
  return entities;
}

nb::list answer(Runner& runner, const nb::tuple& questions, const nb::tuple& contexts, size_t max_tokens,
                bool allow_empty) {
  tools::require_head(runner.model().config(), HeadKind::kQuestionAnswering);
  const GivenTexts given(questions, contexts);
  const AnswerOptions options = {max_tokens, allow_empty};
  const std::shared_ptr<tools::Engine> engine = runner.engine();
  std::vector<tools::TextSpan> found;
  const auto task = [&](TextSession& session) {
    return answer_questions(session, given.view(), options, found);
  };
  without_gil([&] { tools::require(run_in_windows(*engine, given.view(), task)); });
  return listed(found);
}

nb::list tokenize(Runner& runner, const nb::tuple& text_or_pair, bool truncate) {
  const std::vector<std::string_view> texts = views_of(text_or_pair);
  const Tokenizer tokenizer = runner.engine()->tokenizer();
  const TextOptions options = {.truncate = truncate};
  std::vector<int32_t> ids(tokenizer.max_tokens());
  without_gil([&] {
    ids.resize(tools::require(texts.size() == 2 ? tokenizer.encode_pair(texts[0], texts[1], ids, {}, options)
                                                : tokenizer.encode(texts.at(0), ids, options)));
  });
  nb::list numbers;
  for (const int32_t id : ids) numbers.append(id);
  return numbers;
}

}  // namespace

void bind_text_tasks(nb::class_<Runner>& runner) {
  runner
      .def("answer_texts", answer_texts, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg())
      .def("tag", tag)
      .def("answer", answer)
      .def("tokenize", tokenize);
}

}  // namespace enc8::python
