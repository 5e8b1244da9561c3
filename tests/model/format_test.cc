// The files in tests/data/format are never changed or removed: every release must open and run them all.
// Beside each is a case with PyTorch's outputs. A format gets its folder when it is first released.

#include "enc8/tokenizer.h"
#include "io/mapped_file.h"
#include "support/data.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

const std::vector<std::string> kFamilies = {"detr",    "sentence", "bert",   "distilbert",
                                            "roberta", "vit",      "whisper"};

std::string stem(uint32_t version, const std::string& name) {
  return data_path("format/") + std::to_string(version) + "/" + name;
}

TEST_CASE("A file of each family and format version still gives PyTorch's output") {
  const uint32_t version = GENERATE(1U);
  const bool in_place = GENERATE(false, true);
  ON_EVERY_ISA;
  const std::string name = GENERATE(from_range(kFamilies));
  CAPTURE(version, name, in_place);
  const tools::MappedFile file(stem(version, name) + ".enc8");
  Case example = read_cases(stem(version, name) + ".safetensors").begin()->second;
  Runner runner(file.bytes(), {4, name == "detr" ? size_t{20} : 0}, {.isa = isa, .in_place = in_place});
  const Config& config = runner.model.config();
  CHECK(runner.model.format_version() == version);
  check_close(runner.run(example.inputs()), example["expected"], config.width);

  if (example.arrays.contains("head")) {
    std::vector<float> out(example["head"].size());
    require_ok(name == "sentence" ? runner.session.embed(example.inputs(), out)
                                  : runner.session.classify(example.inputs(), out));
    check_close(out, example["head"], out.size());
  }
  if (name == "sentence") {
    std::vector<int32_t> ids(24);
    ids.resize(value_of(value_of(Tokenizer::open(runner.model)).encode("The cats sat on a mat.", ids)));
    CHECK(std::ranges::equal(ids, example.inputs().ids.values.first(example.arrays["ids"].shape[1])));
  }
  if (name == "bert") {
    CHECK(runner.model.label(2) == "été");
    CHECK(runner.model.label(3).empty());
  }
  CHECK(runner.model.image_preparation().empty() == (name != "vit"));
}

TEST_CASE("Format 1 does not say that DETR needs positions, so it runs without") {
  const tools::MappedFile file(stem(1, "detr") + ".enc8");
  Runner runner(file.bytes(), {4, 20});
  Case example = read_cases(stem(1, "detr") + ".safetensors").begin()->second;
  const std::vector<float> zeros(example["pos"].size());
  Inputs inputs = example.inputs();
  inputs.pos.values = zeros;
  const std::vector<float> expected = runner.run(inputs);
  inputs.pos = {};
  CHECK(runner.run(inputs) == expected);
}

TEST_CASE("Format 1 shows its padding id, so padded ids need a mask there too") {
  const auto [name, id] = GENERATE(table<std::string, int32_t>({{"sentence", 0}, {"roberta", 1}}));
  const tools::MappedFile file(stem(1, name) + ".enc8");
  const std::vector<int32_t> ids = {2, 3, id};
  check_fails(Runner(file.bytes(), {}).attempt({.ids = {ids, {1, 3}}}, 96), Code::kBadArgument, "no mask");
}

}  // namespace
}  // namespace enc8::testing
