// The files in tests/data/format are never changed or removed: every release must open and run them all.
// Beside each is a case with PyTorch's outputs. A new format version adds a folder.

#include "enc8/tokenizer.h"
#include "io/mapped_file.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

const std::vector<std::string> kFamilies = {"detr",    "sentence", "bert",   "distilbert",
                                            "roberta", "vit",      "whisper"};

std::string stem(uint32_t version, const std::string& name) {
  return std::string(ENC8_TEST_DATA "/format/") + std::to_string(version) + "/" + name;
}

TEST_CASE("A file of each family and format version still gives PyTorch's output") {
  const uint32_t version = GENERATE(range(1U, kFormatVersion + 1));
  const std::string name = GENERATE(from_range(kFamilies));
  CAPTURE(version, name);
  const tools::MappedFile file(stem(version, name) + ".enc8");
  Case example = read_cases(stem(version, name) + ".safetensors").begin()->second;
  Runner runner(file.bytes(), {4, name == "detr" ? size_t{20} : 0});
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

}  // namespace
}  // namespace enc8::testing
