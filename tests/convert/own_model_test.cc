// What a user's own model refuses. stems_test.cc compares its results with PyTorch's.

#include <cmath>

#include "enc8/positions.h"
#include "stem_fixtures.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

using tools::OwnModelFlags;

TEST_CASE("A tensor that is left over is refused with the flag that takes it") {
  const auto [name, flag, advice] =
      GENERATE(table<std::string, std::optional<std::string> OwnModelFlags::*, std::string>({
          {"own-linear", &OwnModelFlags::input_linear, R"(--input-linear "model.project")"},
          {"own-linear", &OwnModelFlags::output_linear, R"(--output-linear "model.head")"},
          {"own-class-token", &OwnModelFlags::positions, R"(--add-positions "model.pos")"},
          {"own-tutorial", &OwnModelFlags::positions, R"(--add-positions "model.pos_encoder.pe")"},
          {"own-embedding", &OwnModelFlags::embedding, R"(--embedding "model.table")"},
          {"own-embedding", &OwnModelFlags::positions, R"(--add-positions "model.pos_table")"},
          {"own-class-token", &OwnModelFlags::class_position, "--class-position first"},
          {"own-tutorial", &OwnModelFlags::input_scale, "--input-scale sqrt"},
      }));
  tools::ImportFlags flags = stem_flags(name);
  (flags.own.*flag).reset();
  CHECK_REFUSED(tools::import_model(stem_checkpoint(name), flags), advice);
}

TEST_CASE("Around an own model, only training state and the layer's template are passed over") {
  const auto with = [](const std::string& tensor, const std::vector<size_t>& shape) {
    return stem_variant("own-linear").put(tensor, shape).imported();
  };
  CHECK_REFUSED(with("model.cls", {1, 1, 32}), "--class-token");
  for (const char* tensor :
       {"model.norm.weight", "model.train_mean", "model.scaler.mean", "model.pe", "mean"})
    CHECK_REFUSED(with(tensor, {32}), tensor);
  CHECK_REFUSED(with("model.hidden.weight", {32, 32}), "no flag takes it");
  CHECK(setting(with("model.encoder_layer.self_attn.in_proj_weight", {96, 32}), "skipped") != "");
  CHECK(setting(with("criterion.weight", {6}), "skipped") != "");
}

TEST_CASE("An own model's flags must fit its tensors") {
  Variant model = stem_variant("own-linear");
  std::string cause;
  SECTION("A name") {
    model.flags.own.input_linear = "proj", cause = R"(it has "model.head", "model.project")";
  }
  SECTION("A layer's shape") { model.put("model.head.weight", {6, size_t{9} * 32}), cause = "(6, 288)"; }
  SECTION("A table's shape") {
    model.put("pos", {2, 3, 32}).flags.own.positions = "pos", cause = "(1, N, 32)";
  }
  SECTION("No pooling") { model.flags.pooling.reset(), cause = "needs --pooling"; }
  SECTION("A scale") { model.flags.own.input_scale = "2x", cause = "--input-scale"; }
  SECTION("A layout") {
    model.set("batch_first", true).flags.layout = Layout::kSequenceFirst, cause = "batch_first says";
  }
  CHECK_REFUSED(model.imported(), cause);
  CHECK_REFUSED(tools::import_model(fixture_folder("bert"), {.own = {.output_linear = "classifier"}}),
                "family bert");
}

TEST_CASE("Embeddings that are tiny beside the sinusoid need a stated scale") {
  Variant model = stem_variant("own-embedding");
  model.drop("model.pos_table.weight").flags.own.positions = "sinusoid";
  CHECK(model.imported().config.max_tokens == 0);
  CHECK_REFUSED(model.put("model.table.weight", {11, 32}, 0.05f).imported(), "--input-scale sqrt");
  CHECK(setting(model.set("scale_embedding", false).imported(), "input scale") ==
        "1 from config.json: scale_embedding");
}

TEST_CASE("Embeddings that are tiny beside a table of positions need a stated scale") {
  Variant model = stem_variant("own-embedding");
  model.put("model.table.weight", {11, 32}, 0.05f);
  CHECK(setting(model.put("model.pos_table.weight", {12, 32}, 0.1f).imported(), "input scale")
            .starts_with("1 from no flag"));
  CHECK_REFUSED(model.put("model.pos_table.weight", {12, 32}, 0.7f).imported(), "--input-scale sqrt");
}

TEST_CASE("A config's input scale keeps all its digits") {
  Variant flagged = stem_variant("own-linear"), configured = stem_variant("own-linear");
  flagged.flags.own.input_scale = "0.00392156862745098";
  CHECK(same_file(configured.set("input_scale", 1.0 / 255).convert(), flagged.convert()));
  CHECK_REFUSED(configured.set("input_scale", 0).imported(), "input_scale to 0");
}

TEST_CASE("A stored sinusoid is computed, and keeps its length") {
  Variant model = stem_variant("own-tutorial");
  const Converted named = model.convert();
  CHECK(std::get<tools::TokenStem>(named.source.stem).positions.rows == 0);
  CHECK(value_of(Model::open(named.file.bytes())).config().max_tokens == 40);
  model.flags.own.positions = "sinusoid";
  CHECK(same_file(model.convert(), named));
  model.arrays["model.pos_encoder.pe"].values.back() += 0.01f;
  CHECK_REFUSED(model.imported(), "--add-positions");
}

TEST_CASE("The computed sinusoid is within float32's error of the formula, thousands of tokens on") {
  constexpr size_t kTokens = 3000;
  Variant variant = stem_variant("own-linear");
  const Converted model = variant.put("model.project.bias", {32}, 0).convert();
  const std::vector<float> zeros(kTokens * 5);
  std::vector<float> expected(kTokens * 32);
  require_ok(sine_positions_1d(kTokens, 32, expected));
  const std::vector<float> found =
      Runner(model.file.bytes(), {1, kTokens})
          .run({.src = {zeros, {1, kTokens, 5}}, .layout = Layout::kBatchFirst, .layers = 0});
  CHECK(tools::measure_accuracy(found, expected, 32).largest_error < 5e-4);
}

TEST_CASE("A run of an own model refuses what would give a plausible, wrong answer") {
  const auto attempt = [](const std::string& name, const auto& change) {
    const Converted model = stem_variant(name).convert();
    Case example = stem_case(name);
    Inputs inputs = example.inputs();
    change(inputs);
    return Runner(model.file.bytes(), {2, model.source.config.max_tokens != 0 ? 0 : size_t{10}})
        .attempt(inputs, example["expected"].size());
  };
  const auto no_layout = [](Inputs& inputs) { inputs.layout = Layout::kDefault; };
  check_fails(attempt("own-linear", no_layout), Code::kBadArgument, "ambiguous");
  require_ok(attempt("own-class-token", no_layout));  // its positions are (1, N, D)
  check_fails(attempt("own-linear", [](Inputs& inputs) { inputs.pos = inputs.src; }), Code::kBadArgument,
              "no pos");
  check_fails(attempt("own-embedding", [](Inputs& inputs) { inputs.key_padding_mask = {}; }),
              Code::kBadArgument, "padding id 0");
  check_fails(attempt("own-class-token",
                      [](Inputs& inputs) {
                        inputs.src.shape = {1, 18, 5};
                      }),
              Code::kOverLimit, "positions for 11");
  const std::vector<float> huge(size_t{2} * 9 * 5, 3e38f);
  check_fails(attempt("own-linear", [&](Inputs& inputs) { inputs.src.values = huge; }), Code::kNotFinite,
              "overflowed");
}

}  // namespace
}  // namespace enc8::testing
