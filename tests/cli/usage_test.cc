// Exit codes, and the commands that report: inspect and bench.

#include "cli/program.h"

namespace enc8::testing {
namespace {

TEST_CASE_METHOD(Detr, "inspect and bench report what they promise") {
  const nlohmann::json facts = json_from({"inspect", model, "--batch", "2", "--tokens", "20"});
  CHECK(facts["heads"] == 4);
  CHECK(facts["head_size"] == 8);
  CHECK(facts["epsilon"] == 1e-5);
  CHECK(facts["weights_bytes"] >= facts["isa_weights_bytes"]);
  CHECK(facts["scratch_bytes"] >= facts["isa_scratch_bytes"]);
  CHECK_THAT(succeed({"inspect", model}), ContainsSubstring("activation            relu"));

  const nlohmann::json times = json_from(with({"bench", "--pos", pos, "--runs", "3", "--profile"}));
  CHECK(times["min_ms"] <= times["median_ms"]);
  CHECK(times["prepare_ms"] > 0);
  CHECK(times["isa"] == isa_name(best_isa()));
  CHECK(times["profile"].size() == kStageCount);
  CHECK_THAT(succeed(with({"bench", "--sine-pos", "4x5", "--profile"})), ContainsSubstring("attention"));
}

TEST_CASE_METHOD(Program, "inspect shows what a model asks of its input") {
  const nlohmann::json features = json_from({"inspect", convert_edited("detr", [](tools::FloatModel& source) {
                                               source.config.positions = PositionKind::kLearned2d;
                                               source.config.layout = Layout::kBatchFirst;
                                             })});
  CHECK(features["positions"] == "2-D learned");
  CHECK(features["layout"] == "batch first");

  const nlohmann::json text = json_from({"inspect", convert_edited("bert", [](tools::FloatModel& source) {
                                           source.tokenizer->max_tokens = 10;
                                           source.config.padding_id = 0;
                                           source.config.scoring = Scoring::kSigmoid;
                                         })});
  CHECK(text["max_tokens"] == 10);
  CHECK(text["max_positions"] == 24);
  CHECK(text["padding_id"] == 0);
  CHECK(text["scoring"] == "sigmoid");
}

TEST_CASE_METHOD(Detr, "A refusal exits with 1, wrong usage with 2, and neither touches a file") {
  const std::string precious = contents_of(save("out.npy", {{1}, {7}}));
  const std::string model_bytes = contents_of(model);
  const ptrdiff_t files = folder.entries();

  fail({}, 2, "subcommand");
  fail({"run", model, "-o", output}, 2, "--input");
  fail(with({"run", "--threads", "-1", "-o", output}), 2, "--threads");
  fail(with({"run", "--sine-pos", "20", "-o", output}), 2, "HxW");
  fail(with({"run", "--pos", "", "-o", output}), 2, "--pos");
  fail(with({"run", "--sequence-first", "-o", output}), 2, "--sequence-first");
  fail({"embed", model, "--text-file", src, "--causal", "-o", output}, 2, "--input");
  fail(with({"run", "--sine-pos", "4x6", "-o", output}), 1, "20 tokens");
  fail(with({"run", "--pos", pos, "--src-mask", padding, "-o", output}), 1, "src_mask has shape (2, 20)");
  fail({"run", model, "--input", padding, "-o", output}, 1, "where the model takes floats");
  fail({"run", src, "--input", src, "-o", output}, 1, "not an enc8 model");
  fail({"convert", fixture_folder("post-relu"), "-o", output}, 1, "--heads N");
  fail({"convert", fixture_folder("detr"), "-o", output, "--header", output}, 1, "the same file");
  fail(with({"run", "--pos", pos, "-o", model}), 1, "detr.enc8");
  fail(with({"run", "--pos", pos, "-o", src}), 1, "src.npy");
  fail({"embed", model, "--text-file", output, "-o", folder / "new.npy"}, 1, "no pooling head");

  CHECK(contents_of(output) == precious);
  CHECK(contents_of(model) == model_bytes);
  CHECK(folder.entries() == files);
  CHECK_THAT(succeed({"run", "--help"}), ContainsSubstring("--key-padding-mask"));
}

}  // namespace
}  // namespace enc8::testing
