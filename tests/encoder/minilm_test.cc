// MiniLM's real weights, on real text. Random weights have no outliers, so only a trained model shows whether
// equalization, the Hadamard transform and GELU work together.

#include <cstdlib>

#include "enc8/tokenizer.h"
#include "import/import.h"
#include "reference/reference.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

constexpr std::string_view kPassage =
    "The ferry left the harbour at 6:45, an hour before sunrise, and by then the wind had already turned. "
    "Marta counted the crates twice: forty-two of apples, nine of honey, and one that nobody would admit to "
    "having loaded. Was it worth going back? The captain thought not. In the engine room, a mechanic was "
    "explaining to his apprentice why diesel needs no spark, while upstairs two tourists argued about the "
    "price of coffee in Lisbon. It rained until noon. When the island finally came into view, the children "
    "ran to the rail and waved at a lighthouse that had been empty since 1987.";

TEST_CASE(
    "MiniLM keeps 27 dB in its median token, and 22 dB at the first percentile; 7 bits cost 6.5 at most") {
  const char* folder = std::getenv("ENC8_DEMO_DIR");
  REQUIRE(folder != nullptr);
  const Converted converted(tools::import_model(std::filesystem::path(folder) / "all-MiniLM-L6-v2", {}));
  const Model model = value_of(Model::open(converted.file.bytes()));
  std::vector<int32_t> ids(256);
  ids.resize(value_of(value_of(Tokenizer::open(model)).encode(kPassage, ids)));
  REQUIRE(ids.size() > 100);

  // The first percentile of one passage is its second worst token, which moves by a decibel with any change
  // in rounding. So the passage is also read from seven other starting points.
  constexpr size_t kReadings = 8;
  std::vector<int32_t> batch;
  for (size_t i = 0; i < kReadings; ++i) {
    batch.insert(batch.end(), ids.begin(), ids.end());
    std::rotate(ids.begin() + 1, ids.begin() + 16, ids.end() - 1);
  }
  const Inputs inputs = {.ids = {batch, {kReadings, ids.size()}}};
  const std::vector<float> expected = tools::run_reference(converted.source, inputs).output;

  const tools::ModelFile narrow = tools::convert(converted.source, {.bits = 7});

  for (const Isa isa : supported_isas()) {
    INFO("on " << isa_name(isa));
    const std::vector<float> out =
        Runner(model.bytes(), {kReadings}, {.isa = isa, .in_place = true}).run(inputs);
    const tools::Accuracy accuracy = tools::measure_accuracy(out, expected, model.config().width);
    CHECK(accuracy.median_snr >= 27);
    CHECK(accuracy.first_percentile_snr >= 22);
    const std::vector<float> noisier = Runner(narrow.bytes(), {kReadings}, {isa}).run(inputs);
    CHECK(tools::measure_accuracy(noisier, expected, model.config().width).median_snr >=
          accuracy.median_snr - 6.5);
  }
}

}  // namespace
}  // namespace enc8::testing
