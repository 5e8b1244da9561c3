// tag and answer, against what Hugging Face's pipelines gave tests/scripts/make_spans.py.

#include "support/spans.h"

#include <cmath>

#include "io/json.h"
#include "program.h"

namespace enc8::testing {
namespace {

struct SpanProgram : Program {
  std::string converted(const std::string& name) {
    const std::string path = folder / (name + ".enc8");
    succeed({"convert", spans_folder(name).string(), "-o", path});
    return path;
  }

  static nlohmann::json cases(const std::string& name) {
    return tools::read_json(spans_folder(name) / "cases.json");
  }
};

// The code points from `start` to `end`.
std::string slice(const std::string& text, size_t start, size_t end) {
  std::string part;
  size_t points = 0;
  for (const char byte : text) {
    points += (byte & 0xC0) != 0x80 ? 1 : 0;
    if (points > start && points <= end) part += byte;
  }
  return part;
}

void check_span(const nlohmann::json& span, const std::string& text, double score, size_t start, size_t end) {
  CHECK(span["start"] == start);
  CHECK(span["end"] == end);
  CHECK(span["text"] == slice(text, start, end));
  CHECK(std::abs(span["score"].get<double>() - score) < std::min(0.03, 0.1 * score + 0.001));
}

TEST_CASE_METHOD(SpanProgram, "tag finds the pipeline's entities, in one window or many") {
  const std::string model = converted("tagger");
  for (const nlohmann::json& example : cases("tagger")) {
    const std::string text = example["text"];
    INFO(text);
    const nlohmann::json found =
        json_from({"tag", model, "--text-file", folder.write("texts.txt", "\n" + text), "--aggregation",
                   example["aggregation"], "--json"});
    REQUIRE(found.size() == 2);
    CHECK(found[0] == nlohmann::json::array());
    REQUIRE(found[1].size() == example["entities"].size());
    for (size_t i = 0; i < found[1].size(); ++i) {
      const nlohmann::json& expected = example["entities"][i];
      CHECK(found[1][i]["label"] == expected[0]);
      check_span(found[1][i], text, expected[1], expected[2], expected[3]);
    }
  }
  CHECK_THAT(succeed({"tag", model, "--text-file", folder.write("texts.txt", "met\n猫 Anna\n")}),
             Catch::Matchers::Matches("2\tPER\t[0-9.]+\t2\t6\tAnna\n"));
}

TEST_CASE_METHOD(SpanProgram, "answer gives the pipeline's answers, in one window or many") {
  const std::string model = converted("answerer");
  for (const nlohmann::json& example : cases("answerer")) {
    const std::string question = example["question"], context = example["context"];
    INFO(question << " / " << context);
    const Words words = {"answer",       model,
                         "--text-file",  folder.write("questions.txt", repeat(question + "\n", 40)),
                         "--pair-file",  folder.write("context.txt", context),
                         "--max-tokens", example["max_tokens"].dump(),
                         "--json"};
    const nlohmann::json found = json_from(example["allow_empty"] ? words + Words{"--allow-empty"} : words);
    REQUIRE(found.size() == 40);
    check_span(found[39], context, example["answer"][0], example["answer"][1], example["answer"][2]);
  }
}

TEST_CASE_METHOD(SpanProgram, "check covers a head for tokens, and each command says what a model is for") {
  const std::string tagger = converted("tagger"), answerer = converted("answerer");
  const std::string texts = folder.write("texts.txt", "Ann met Lee\nYork\n" + repeat("met ", 20));
  const Words check = {"check", tagger, "--text-file", texts, "--against"};
  CHECK_THAT(succeed(check + Words{spans_folder("tagger").string()}), ContainsSubstring("head alone"));

  fail({"embed", tagger, "--text-file", texts, "-o", output}, 1, "`enc8 tag`");
  fail({"tag", answerer, "--text-file", texts}, 1, "`enc8 answer`");
  fail({"answer", answerer, "--text-file", texts}, 2, "--pair-file");
  fail({"answer", answerer, "--text-file", texts, "--pair-file", texts}, 1, "line 3: the question is longer");
}

TEST_CASE_METHOD(Program, "One line goes with each line of the other file, behind the model's prompt") {
  const std::string prompted = convert_edited("bert", [](tools::FloatModel& source) {
    source.head.prompts = {{"query", "the "}, {"other", "a "}};
    source.head.default_prompt = "query";
  });
  const std::string texts = folder.write("texts.txt", repeat(kTexts, 50));
  for (const char* command : {"classify", "tokenize"}) {
    const auto printed = [&](const std::string& queries, const Words& flags) -> std::string {
      return succeed(Words{command, prompted, "--text-file", folder.write("queries.txt", queries),
                           "--pair-file", texts} +
                     flags);
    };
    CHECK(printed("cat", {}) == printed(repeat("the cat\n", 200), {"--prompt", ""}));
    CHECK(printed("cat", {"--prompt", "other"}) == printed("a cat", {"--prompt", ""}));
    CHECK(printed("cat", {}) != printed("cat", {"--prompt", ""}));
  }
  fail({"classify", prompted, "--text-file", texts, "--prompt", "passage"}, 1, R"("query", "other")");
  CHECK(json_from({"inspect", prompted, "--json"})["prompts"]["other"] == "a ");
}

}  // namespace
}  // namespace enc8::testing
