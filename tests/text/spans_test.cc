// Entities and answers through a TextSession. tests/cli/spans_test.cc compares them with the pipelines'.

#include "support/spans.h"

#include <tuple>

#include "io/scratch.h"
#include "support/text_runner.h"

namespace enc8::testing {
namespace {

using Found = std::vector<std::tuple<size_t, std::string, size_t, size_t, float>>;

Found tag(TextSession session, const Strings& texts) {
  Found found;
  require_ok(session.tag(texts, [&](const Entity& entity) {
    found.emplace_back(entity.text, entity.label, entity.start, entity.end, entity.score);
  }));
  return found;
}

std::vector<std::string> entity_texts(TextSession session, const std::string& text) {
  std::vector<std::string> parts;
  for (const auto& [index, label, start, end, score] : tag(session, text))
    parts.push_back(text.substr(start, end - start));
  return parts;
}

TEST_CASE("A name is found once and whole, wherever the windows are cut") {
  TextRunner runner(spans_fixture("tagger"));
  for (size_t before = 0; before < 50; ++before) {
    CAPTURE(before);
    const std::string text = repeat("猫 ", before) + "Zoë Lees Lee met" + repeat(" and", 30) + " Anna";
    CHECK(entity_texts(runner.session, text) == std::vector<std::string>{"Zoë Lees Lee", "Anna"});
  }
  const std::string longer_than_windows = "Ann" + repeat(" Lee", 70);
  CHECK(entity_texts(runner.session, "in " + longer_than_windows + " met") ==
        std::vector{longer_than_windows});
}

TEST_CASE("Entities and answers have the same bits in any batch, company and number of threads",
          "[threads]") {
  const std::vector<std::string> texts = {repeat("Ann met Zoë in New York, ", 300), "", "York", " ",
                                          repeat("Lee, ", 40)};
  TextRunner tagger(spans_fixture("tagger"), {1}), answerer(spans_fixture("answerer"), {1});
  Found entities;
  std::vector<Answer> answers(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    for (auto entity : tag(tagger.session, texts[i])) {
      std::get<0>(entity) = i;
      entities.push_back(entity);
    }
    require_ok(answerer.session.answer("met Ann", texts[i], std::span(answers).subspan(i, 1)));
  }
  CHECK(entities.size() == 3 * 300 + 1 + 40);
  CHECK((answers[1].end == 0 && answers[1].score == 0 && answers[3].end == 0));

  for (const Limits& limits : {Limits{7, 0, 2}, Limits{500}}) {
    CHECK(tag(TextRunner(spans_fixture("tagger"), limits).session, texts) == entities);
    std::vector<Answer> together(texts.size());
    require_ok(TextRunner(spans_fixture("answerer"), limits).session.answer("met Ann", texts, together));
    const auto parts = [](const Answer& answer) {
      return std::tuple(answer.score, answer.start, answer.end);
    };
    CHECK(std::ranges::equal(together, answers, {}, parts, parts));
  }
}

TEST_CASE("Tagging and answering name the text at fault, and stay usable") {
  TextRunner tagger(spans_fixture("tagger")), answerer(spans_fixture("answerer"));
  const auto ignore = [](const Entity&) {};
  const std::vector<std::string> texts = {"Ann", repeat("met ", 100) + "caf\xe9"};
  std::vector<Answer> answers(2);

  check_fails(tagger.session.tag(texts, ignore), Code::kBadArgument, "text 1: the text is not valid UTF-8");
  CHECK(tag(tagger.session, "Ann").size() == 1);
  check_fails(answerer.session.answer("met", texts, answers), Code::kBadArgument,
              "text 1: the context is not");
  check_fails(answerer.session.answer({"met", repeat("met ", 16)}, "Ann", answers), Code::kOverLimit,
              "text 1: the question is longer than the limit of 15");
  require_ok(answerer.session.answer({"met", repeat("met ", 15)}, repeat("Ann ", 50), answers));
  check_fails(answerer.session.answer("met", "Ann", answers), Code::kBadShape, "expected 1 rows");
  check_fails(answerer.session.answer("met", {"Ann", "Lee"}, answers, {.max_tokens = 0}), Code::kBadArgument,
              "at least one");
  check_fails(answerer.session.tag("Ann", ignore), Code::kUnsupported, "token classification");
  check_fails(tagger.session.answer("met", texts, answers), Code::kUnsupported, "question answering");

  check_fails(TextRunner(spans_fixture("tagger"), {1, 2}).session.tag("Ann", ignore), Code::kOverLimit,
              "no room");
  CHECK(!tag(TextRunner(spans_fixture("tagger"), {1, 3}).session, "Ann met Ann").empty());
}

TEST_CASE("An interrupt stops a call between batches, even inside one text") {
  size_t batches_left = 0;
  const Interrupt interrupt = {[](void* left) { return (*static_cast<size_t*>(left))-- == 0; },
                               &batches_left};
  TextRunner tagger(spans_fixture("tagger")), embedder(fixture("sentence"));
  tagger.session.set_interrupt(interrupt);
  embedder.session.set_interrupt(interrupt);

  batches_left = 2;
  size_t found = 0;
  check_fails(tagger.session.tag(repeat("Ann ", 1000), [&](const Entity&) { ++found; }), Code::kInterrupted,
              "interrupted");
  CHECK((found > 0 && found < 200));
  batches_left = 1;
  CHECK(tag(tagger.session, "Ann").size() == 1);
  std::vector<float> out(32);
  check_fails(embedder.session.embed("cat", out), Code::kInterrupted, "interrupted");
}

TEST_CASE("Labels may mark where an entity ends, or mark nothing") {
  const auto with_labels = [](const std::vector<std::string>& labels) {
    tools::FloatModel source = spans_fixture("tagger").source;
    source.head.labels = labels;  // for "met", "Ann", "Lee", "New" and "York"
    return entity_texts(TextRunner(Converted(source)).session, "Ann Ann Lee Lee met New New York");
  };
  using Parts = std::vector<std::string>;
  CHECK(with_labels({"O", "B-A", "E-A", "S-B", "I-B"}) ==
        Parts{"Ann", "Ann Lee", "Lee", "New", "New", "York"});
  CHECK(with_labels({"O", "I-A", "L-A", "U-B", "B-B"}) == Parts{"Ann Ann Lee", "Lee", "New", "New", "York"});
  CHECK(with_labels({"VERB", "NAME", "NAME", "X-Y", "Y"}) ==
        Parts{"Ann Ann Lee Lee", "met", "New New", "York"});
}

}  // namespace
}  // namespace enc8::testing
