// What check passes, and what it catches.

#include "cli/program.h"

namespace enc8::testing {
namespace {

struct Checker : Program {
  // The report is printed, and the error names the row at fault.
  void fail_at(const Words& words, const std::string& row) {
    CHECK(call(words) == 1);
    CHECK_THAT(out, ContainsSubstring(row));
    CHECK_THAT(errors, ContainsSubstring('"' + row + '"') && ContainsSubstring("dB is below the floor"));
  }

  Words rows_of(const Words& words) {
    Words rows;
    for (const nlohmann::json& row : json_from(words)) {
      rows.push_back(row["after"]);
      CHECK(row["median_snr_db"] > kMedianFloor);
    }
    return rows;
  }
};

TEST_CASE_METHOD(Detr, "check passes a model's own checkpoint, and fails another's") {
  const Words check = with({"check", "--pos", pos, "--causal", "--against"});
  const Words own = {fixture_folder("detr-original") / "zip.pth"};
  const nlohmann::json layers = json_from(check + own);
  REQUIRE(layers.size() == 3);
  for (const nlohmann::json& layer : layers)
    CHECK((layer["median_snr_db"] > kMedianFloor && layer["median_snr_db"] < 60));

  CHECK(call(check + own + Words{"--floor", "60"}) == 1);
  CHECK_THAT(errors, ContainsSubstring("below the floor of 60.0 dB"));
  fail(check + Words{fixture_folder("bert")}, 1, "not converted from this checkpoint");

  Arrays other = read_arrays(fixture_folder("detr"));
  for (auto& [name, array] : other) {
    if (name.find("layers.1.") != std::string::npos) std::ranges::reverse(array.values);
  }
  const Scratch checkpoint;
  std::filesystem::copy(fixture_folder("detr") / "config.json", checkpoint.path());
  write_safetensors(checkpoint / "model.safetensors", other);
  CHECK(call(check + Words{checkpoint.path()}) == 1);
  CHECK_THAT(errors, ContainsSubstring("failed at \"layer 1\""));
}

TEST_CASE_METHOD(Checker, "check takes texts, pairs and images, and covers the head") {
  const Words layers = {"input stage", "layer 0", "layer 1", "output", "head alone", "head"};
  const std::string texts = folder.write("texts.txt", repeat(kTexts, 30));  // more than one batch
  const Words pairs = {"--against", fixture_folder("bert"), "--text-file", texts, "--pair-file", texts};
  CHECK(rows_of({"check", convert("sentence"), "--against", fixture_folder("sentence"), "--text-file",
                 texts}) == layers);
  CHECK(rows_of(Words{"check", convert("bert")} + pairs) == layers);
  CHECK(rows_of({"check", convert("vit"), "--against", fixture_folder("vit"), "--image",
                 fixture_folder("vit") / "first.png"}) == layers);

  const std::string other_head = convert_edited(
      "bert", [](tools::FloatModel& source) { source.head.steps.back().linear.value().bias.tensor.reset(); });
  fail_at(Words{"check", other_head} + pairs, "head alone");
}

TEST_CASE_METHOD(Checker, "check takes the user's hidden states, embeddings or logits") {
  const std::string texts = folder.write("texts.txt", kTexts);
  for (const char* name : {"sentence", "distilbert"}) {
    Case example = fixture_cases(name)["plain"];
    const Words check = {"check", convert(name), "--text-file", texts, "--expected"};
    for (const char* kind : {"expected", "head"}) {
      Array expected = example.arrays[kind];
      CHECK(rows_of(check + Words{save("expected.npy", expected)}) == Words{"expected"});
      std::ranges::reverse(expected.values);
      fail_at(check + Words{save("expected.npy", expected)}, "expected");
    }
    fail(check + Words{save("expected.npy", {{1}, {0}})}, 1, "expected the last hidden state, (4, 10, 32)");
  }
}

TEST_CASE_METHOD(Checker, "The user's own output shows a setting that is wrong on both sides") {
  Case example = fixture_cases("post-relu")["plain"];
  const Words against = {"--against", fixture_folder("post-relu"), "--input",
                         save("src.npy", example.arrays["src"])};
  const Words expected = {"--expected", save("expected.npy", example.arrays["expected"])};
  CHECK(rows_of(Words{"check", convert("post-relu", kPostRelu)} + against + expected).back() ==
        "FP32 expected");

  const Words wrong_heads = {
      "check", convert("post-relu", {"--heads", "1", "--norm", "post", "--activation", "relu"})};
  succeed(wrong_heads + against);
  fail_at(wrong_heads + against + expected, "expected");
  // Between two sides in FP32, a mistake shows that the floor would let pass as noise.
  const Words wrong_activation = {
      "check", convert("post-relu", {"--heads", "4", "--norm", "post", "--activation", "gelu"}), "--floor",
      "10"};
  fail_at(wrong_activation + against + expected, "FP32 expected");
}

}  // namespace
}  // namespace enc8::testing
