// The imported model, run in FP32, against PyTorch.

#include "reference/reference.h"

#include "variant.h"

namespace enc8::testing {
namespace {

using Catch::Matchers::Approx;

TEST_CASE("The reference computes each head as PyTorch does") {
  const std::string name = GENERATE("sentence", "bert", "distilbert", "roberta", "vit");
  CAPTURE(name);
  Case example = fixture_cases(name).at("plain");
  const tools::FloatModel model = tools::import_model(fixture_folder(name), {});
  CHECK_THAT(tools::run_reference(model, example.inputs()).head, Approx(example["head"]).margin(1e-4));
}

TEST_CASE("The reference takes features in the model's own layout") {
  Case example = fixture_cases("post-relu").at("batch_first");
  Inputs inputs = example.inputs();
  inputs.layout = Layout::kDefault;
  const Converted model = Variant("post-relu").set("batch_first", true).convert();
  CHECK_THAT(tools::run_reference(model.source, inputs).output, Approx(example["expected"]).margin(1e-4));
}

}  // namespace
}  // namespace enc8::testing
