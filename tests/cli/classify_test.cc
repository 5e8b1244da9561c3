// What classify prints.

#include <cmath>

#include "cli/program.h"

namespace enc8::testing {
namespace {

// Logits that are nearly equal may swap, so the label is judged by its score in FP32.
void check_verdicts(const std::string& text, const std::string& name, size_t count) {
  const std::vector<std::string> labels = fixture(name).source.head.labels;
  const std::vector<float> logits = fixture_cases(name)["plain"]["head"];
  const nlohmann::json verdicts = nlohmann::json::parse(text);
  REQUIRE(verdicts.size() == count);
  for (size_t i = 0; i < count; ++i) {
    std::map<std::string, double> odds;
    double total = 0, best = 0;
    for (size_t j = 0; j < labels.size(); ++j) {
      total += odds[labels[j]] = std::exp(logits[i * labels.size() + j]);
      best = std::max(best, odds[labels[j]]);
    }
    CHECK(std::abs(verdicts[i]["score"].get<double>() - best / total) < 0.02);
    CHECK(std::abs(odds.at(verdicts[i]["label"]) - best) / total < 0.02);
  }
}

TEST_CASE_METHOD(Program, "classify matches Hugging Face on texts, pairs, ids and images") {
  const std::string texts = folder.write("texts.txt", kTexts),
                    pairs = folder.write("pairs.txt", repeat("good\n", 4));
  const std::string bert = convert("bert"), vit = convert("vit"), image = fixture_folder("vit") / "first.png";
  check_verdicts(succeed({"classify", convert("distilbert"), "--text-file", texts, "--json"}), "distilbert",
                 4);
  check_verdicts(succeed({"classify", bert, "--text-file", texts, "--pair-file", pairs, "--json"}), "bert",
                 4);
  check_verdicts(succeed({"classify", vit, "--image", image, "--json"}), "vit", 1);
  Case roberta = fixture_cases("roberta")["plain"];
  const std::string ids = save<int64_t>("ids.npy", roberta.arrays["ids"], "<i8"),
                    kept = save("kept.npy", roberta.arrays["attention_mask"]);
  check_verdicts(
      succeed({"classify", convert("roberta"), "--input", ids, "--attention-mask", kept, "--json"}),
      "roberta", 2);
  fail({"classify", folder / "roberta.enc8", "--text-file", texts}, 1, "Pass token ids with --input");
  fail({"classify", bert, "--image", image}, 1, "does not take images");
  fail({"classify", bert, "--text-file", texts, "--pair-file", folder.write("short.txt", "good\nbad\n")}, 1,
       "has 4 lines");
}

// The labels of PyTorch's logits for a sample, best first, with the sigmoid of each.
std::vector<std::pair<double, std::string>> ranked(size_t sample) {
  const std::vector<std::string> labels = fixture("vit").source.head.labels;
  const std::vector<float> logits = fixture_cases("vit")["plain"]["head"];
  std::vector<std::pair<double, std::string>> ranking;
  ranking.reserve(labels.size());
  for (size_t i = 0; i < labels.size(); ++i)
    ranking.emplace_back(1 / (1 + std::exp(-logits[sample * labels.size() + i])), labels[i]);
  std::ranges::sort(ranking, std::greater());
  return ranking;
}

TEST_CASE_METHOD(Program, "A multi-label model shows every label that holds, and --top shows the best") {
  const std::string model =
      convert_edited("vit", [](tools::FloatModel& source) { source.config.scoring = Scoring::kSigmoid; });
  const Words classify = {"classify", model, "--input",
                          save("pixels.npy", fixture_cases("vit")["plain"].arrays["src"])};
  const nlohmann::json holding = json_from(classify), all = json_from(classify + Words{"--top", "99"});
  std::istringstream lines(succeed(classify));
  size_t most_held = 0;
  for (size_t sample = 0; sample < 2; ++sample) {
    const auto expected = ranked(sample);
    std::string line;
    std::getline(lines, line);
    REQUIRE(all[sample]["labels"].size() == expected.size());
    size_t held = 0;
    for (size_t i = 0; i < expected.size(); ++i) {
      const auto& [score, label] = expected[i];
      CHECK(all[sample]["labels"][i]["label"] == label);
      CHECK(std::abs(all[sample]["labels"][i]["score"].get<double>() - score) < 0.02);
      CHECK((line.find(label) != std::string::npos) == (score > 0.5));
      if (score > 0.5) CHECK(holding[sample]["labels"][held++] == all[sample]["labels"][i]);
    }
    CHECK(holding[sample]["labels"].size() == held);
    CHECK(holding[sample]["label"] == expected[0].second);
    most_held = std::max(most_held, held);
  }
  CHECK(most_held > 1);

  const Words softmax = {"classify", convert("vit"), "--image", fixture_folder("vit") / "first.png"};
  CHECK(json_from(softmax)[0]["labels"].size() == 1);
  CHECK(json_from(softmax + Words{"--top", "2"})[0]["labels"][1]["label"] == ranked(0)[1].second);
}

TEST_CASE_METHOD(Program, "A bad image costs the others nothing, and the exit code is 1") {
  const std::string model = convert("vit"), good = fixture_folder("vit") / "first.png";
  const std::string line = succeed({"classify", model, "--image", good});
  CHECK(line.ends_with('\t' + good + '\n'));

  const Words classify = {
      "classify", model, "--image", folder.write("notes.png", kTexts), good, folder / "absent.jpg", good};
  CHECK(call(classify) == 1);
  CHECK(out == line + line);
  CHECK_THAT(errors, ContainsSubstring("notes.png") && ContainsSubstring("absent.jpg") &&
                         ContainsSubstring("2 of 4"));

  CHECK(call(classify + Words{"--json"}) == 1);
  check_verdicts(nlohmann::json::array({nlohmann::json::parse(out).at(1)}).dump(), "vit", 1);
  CHECK(nlohmann::json::parse(out).size() == 2);
  CHECK(nlohmann::json::parse(out)[0]["file"] == good);
  CHECK(call({"classify", model, "--json", "--image", folder / "notes.png"}) == 1);
  CHECK(nlohmann::json::parse(out) == nlohmann::json::array());
}

TEST_CASE_METHOD(Program, "Labels and names stay text on the terminal, in JSON and in a header") {
  const std::string hostile = "\"},\n\x1b[2J*/";
  std::filesystem::copy(fixture_folder("bert"), folder.path());
  nlohmann::json config = nlohmann::json::parse(contents_of(folder / "config.json"));
  for (nlohmann::json& label : config["id2label"]) label = hostile;
  folder.write("config.json", config.dump());
  Arrays arrays = read_arrays(folder.path());
  arrays[hostile] = {{1}, {0}};
  write_safetensors(folder / "model.safetensors", arrays);

  const std::string model = folder / "model.enc8", header = folder / "1 #; int.h",
                    texts = folder.write("texts.txt", "cat");
  CHECK(succeed({"convert", folder.path(), "-o", model, "--header", header}).find('\x1b') ==
        std::string::npos);
  CHECK_THAT(contents_of(header),
             ContainsSubstring("unsigned char model_1____int_enc8[]") && !ContainsSubstring("[2J"));
  CHECK(succeed({"classify", model, "--text-file", texts}).starts_with(R"("},\x0a\x1b[2J*/)"));
  CHECK(json_from({"classify", model, "--text-file", texts})[0]["label"] == hostile);
}

}  // namespace
}  // namespace enc8::testing
