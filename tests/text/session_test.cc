// TextSession, against what Hugging Face gave for the fixtures' texts.

#include <cmath>

#include "enc8/text_session.h"
#include "io/scratch.h"
#include "reference/reference.h"
#include "support/models.h"
#include "support/text_runner.h"

namespace enc8::testing {
namespace {

const std::vector<std::string> kTexts = {"The cats sat on a mat.", "", "bad dog", "a zebra ran"};
constexpr size_t kWidth = 32, kLabels = 3;

void check_logits(const std::vector<float>& actual, const std::vector<float>& expected) {
  check_close(actual, expected, expected.size());
}

TEST_CASE("Texts become embeddings, with the same bits in any batch and from any container") {
  TextRunner runner(fixture("sentence"));
  const std::vector<float> rows = runner.embed(kTexts);
  check_close(rows, fixture_cases("sentence")["plain"]["head"], kWidth);

  const char* const pointers[] = {"The cats sat on a mat.", ""};
  CHECK(same_bits(runner.embed(pointers), std::span(rows).first(2 * kWidth)));
  CHECK(same_bits(runner.embed({"bad dog", "a zebra ran"}), std::span(rows).last(2 * kWidth)));
  CHECK(same_bits(runner.embed("a zebra ran"), std::span(rows).last(kWidth)));
  CHECK(same_bits(runner.embed(kTexts[3]), std::span(rows).last(kWidth)));
  CHECK(runner.embed(std::vector<std::string_view>()).empty());

  // Batches that end at their limit on texts, and ones that end at their limit on tokens.
  std::vector<std::string_view> many(404);
  for (size_t i = 0; i < many.size(); ++i) many[i] = kTexts[i % 4];
  for (const Limits& limits : {Limits{1}, Limits{7, 0, 2}, Limits{500}}) {
    const std::vector<float> all = TextRunner(fixture("sentence"), limits).embed(many);
    for (size_t first = 0; first < all.size(); first += rows.size())
      REQUIRE(same_bits(std::span(all).subspan(first, rows.size()), rows));
  }
}

TEST_CASE("Pairs get the token types that their tokenizer passes") {
  TextRunner bert(fixture("bert"));
  Case example = fixture_cases("bert")["plain"];
  const std::vector<float> single = bert.classify("good"),
                           logits = bert.classify(Texts::pairs(kTexts, "good"));
  check_logits(logits, example["head"]);
  CHECK(same_bits(bert.classify(Texts::pairs(kTexts, {"good", "good", "good", "good"})), logits));
  CHECK(same_bits(bert.classify(Texts::pairs("a zebra ran", {"good"})), std::span(logits).last(kLabels)));
  CHECK(same_bits(bert.classify("good"), single));  // no type is left over from a pair

  tools::FloatModel untyped = fixture("bert").source;
  untyped.tokenizer->passes_token_types = false;
  example.arrays.erase("token_types");
  const std::vector<float> expected = tools::run_reference(untyped, example.inputs()).head;
  check_logits(TextRunner(Converted(untyped)).classify(Texts::pairs(kTexts, "good")), expected);

  TextRunner distilbert(fixture("distilbert"));  // it has no token types at all
  check_logits(distilbert.classify(kTexts), fixture_cases("distilbert")["plain"]["head"]);
  CHECK(same_bits(distilbert.classify(Texts::pairs("cat", {"dog", "mat"})),
                  distilbert.classify({"cat [SEP] dog", "cat [SEP] mat"})));
}

TEST_CASE("Scores are each row's softmax") {
  TextRunner runner(fixture("distilbert"));
  const std::vector<float> logits = fixture_cases("distilbert")["plain"]["head"];
  std::vector<float> scores(logits.size());
  require_ok(runner.session.score(kTexts, scores));
  for (size_t i = 0; i < scores.size(); ++i) {
    float total = 0;
    for (const float logit : std::span(logits).subspan(i / kLabels * kLabels, kLabels))
      total += std::exp(logit);
    CHECK(std::abs(scores[i] - std::exp(logits[i]) / total) < 0.02);
  }
}

TEST_CASE("An error names its text, and leaves the session usable") {
  const size_t limit = GENERATE(10, 24);
  TextRunner runner(fixture("sentence"), {3, limit == 24 ? 100 : limit});
  CHECK(runner.session.max_tokens() == limit);
  std::vector<std::string> texts(12, repeat("dog ", limit - 2));
  const std::vector<float> expected = runner.embed(texts);
  std::vector<float> out(expected.size());

  texts[10] += "cat";
  TextStatus status = runner.session.embed(texts, out);
  check_fails(status, Code::kOverLimit,
              "text 10: the text is longer than the limit of " + std::to_string(limit));
  CHECK(status.culprit() == 10U);
  CHECK(std::string_view(status.cause()).starts_with("the text is longer"));
  CHECK(same_bits(runner.embed(texts, {.truncate = true}), expected));

  texts[4] = "caf\xe9";
  CHECK(runner.session.embed(texts, out, {.truncate = true}).culprit() == 4U);
  status = runner.session.embed(kTexts, out);
  check_fails(status, Code::kBadShape, "expected 4 rows of 32");
  CHECK(!status.culprit());
  check_fails(runner.session.embed(Texts::pairs(texts, kTexts), out), Code::kBadShape, "do not make pairs");
  check_fails(runner.session.score(texts, out), Code::kUnsupported, "no classification head");
}

TEST_CASE("A text session takes its bytes, or nothing") {
  const TextRunner runner(fixture("sentence"));
  const Model& model = runner.base.model;
  const Limits limits = {.batch = 2};
  const size_t size = value_of(TextSession::bytes_needed(model, limits));
  CHECK(size ==
        value_of(Session::bytes_needed(model, limits)) + value_of(TextSession::extra_bytes(model, limits)));

  std::vector<std::byte> buffer(size + 1);
  for (const size_t too_few : {size_t{0}, size_t{100}, size - 1}) {
    Arena arena({buffer.data(), too_few});
    check_fails(TextSession::create(model, runner.base.encoder, limits, arena).status(), Code::kArenaTooSmall,
                "needs " + std::to_string(size));
    CHECK(arena.remaining() == too_few);
  }
  Arena misaligned({buffer.data() + 1, size});
  std::vector<float> out(kTexts.size() * kWidth);
  require_ok(
      value_of(TextSession::create(model, runner.base.encoder, limits, misaligned)).embed(kTexts, out));
  check_close(out, fixture_cases("sentence")["plain"]["head"], kWidth);

  const Converted roberta = fixture("roberta");
  check_fails(TextSession::bytes_needed(value_of(Model::open(roberta.file.bytes())), limits).status(),
              Code::kUnsupported, "no tokenizer");
}

TEST_CASE("A text session refuses a second call while one is running") {
  struct Intruder {
    TextSession* session = nullptr;
    Status status;
  } intruder;
  const auto intrude = [](void* context, Executor::Task task, void* argument, size_t count) {
    auto& [session, status] = *static_cast<Intruder*>(context);
    std::vector<float> out(kWidth);
    status = session->embed("cat", out);
    for (size_t i = 0; i < count; ++i) task(argument, i);
  };
  TextRunner runner(fixture("sentence"), {40, 0, 2}, {intrude, &intruder});
  const std::vector<std::string> texts(40, kTexts[0]);
  intruder.session = &runner.session;
  const std::vector<float> rows = runner.embed(texts);
  check_fails(intruder.status, Code::kBadArgument, "in use");
  CHECK(same_bits(rows, TextRunner(fixture("sentence")).embed(texts)));
}

}  // namespace
}  // namespace enc8::testing
