#include "convert/synthetic_run.h"

#include <catch_amalgamated.hpp>
#include <cmath>

#include "convert/rough_math.h"
#include "convert/synthetic_inputs.h"
#include "reference/arithmetic.h"
#include "reference/reference.h"
#include "reference/stem.h"
#include "support/models.h"

namespace enc8::testing {
namespace {

using tools::Matrix;

float largest_difference(std::span<const float> a, std::span<const float> b) {
  REQUIRE(a.size() == b.size());
  float largest = 0;
  for (size_t i = 0; i < a.size(); ++i) largest = std::max(std::abs(a[i] - b[i]), largest);
  return largest;
}

TEST_CASE("The rough functions keep to their stated errors") {
  Matrix x(1, 4001);
  float exp_error = 0, turn_error = 0;
  for (size_t i = 0; i < x.columns; ++i) {
    const float value = x.values[i] = static_cast<float>(i) / 50 - 40, angle = value / 40;
    exp_error =
        std::max(std::abs(tools::rough_exp(-std::abs(value)) - std::exp(-std::abs(value))), exp_error);
    const tools::Turn turn = tools::Turn::by(angle);
    turn_error = std::max(std::hypot(turn.x - std::cos(angle), turn.y - std::sin(angle)), turn_error);
  }
  CHECK(exp_error < 0.0003f);
  CHECK(turn_error < 0.0001f);
  for (const Activation kind :
       {Activation::kRelu, Activation::kGelu, Activation::kGeluTanh, Activation::kSilu})
    CHECK(largest_difference(tools::roughly_activated(x, kind).values, tools::activated(x, kind).values) <
          0.002f);
}

TEST_CASE("A synthetic run follows the reference") {
  const std::string name = GENERATE("bert", "modernbert-biased", "mpnet", "t5", "t5-gated-gelu");
  CAPTURE(name);
  tools::FloatModel model = fixture(name).source;
  const Config& config = model.config;
  for (tools::FloatLayer& layer : model.layers) layer.attention.window = 0;
  const std::vector<int32_t> ids = {5, 9, 4, 7, 11, 6, 8, 8, 3, 10, 12, 5};
  const Inputs inputs = {.ids = {ids, {2, 6}}};
  const auto samples =
      tools::sample_layers(model, {tools::run_stem(model, inputs, 0), tools::run_stem(model, inputs, 1)});

  REQUIRE(samples.size() >= 2);
  Matrix expected(ids.size(), config.width);
  expected.values = tools::run_reference(model, inputs).after_layer[1];
  if (config.pre_norm)
    expected = tools::layer_norm(expected, model.layers[1].attention.norm, config.epsilon, config.rms_norm);
  CHECK(largest_difference(samples[1].attention.values, expected.values) < 0.01f);
}

TEST_CASE("Every kind of input but features is made up") {
  const std::string name = GENERATE("post-relu", "detr", "roberta", "vit", "whisper");
  CAPTURE(name);
  const tools::FloatModel model = fixture(name).source;
  const std::vector<Matrix> sequences = tools::synthetic_inputs(model, nullptr);
  CHECK(sequences.empty() == (model.config.input == InputKind::kFeatures));
  for (const Matrix& sequence : sequences) {
    CHECK(sequence.columns == model.config.width);
    CHECK(sequence.rows <= model.config.max_tokens);
    CHECK(std::ranges::all_of(sequence.values, [](float value) { return std::isfinite(value); }));
  }
}

TEST_CASE("Synthetic texts go through the model's tokenizer") {
  const Converted converted = fixture("sentence");
  const schema::Tokenizer* tokenizer = schema::GetModel(converted.file.bytes().data())->tokenizer();
  REQUIRE(tokenizer);
  // Each text starts with the same special token, and random ids do not.
  const std::vector<Matrix> texts = tools::synthetic_inputs(converted.source, tokenizer),
                            random = tools::synthetic_inputs(converted.source, nullptr);
  CHECK(largest_difference(texts[0].row(0), texts[1].row(0)) == 0);
  CHECK(largest_difference(random[0].row(0), random[1].row(0)) > 0);
}

}  // namespace
}  // namespace enc8::testing
