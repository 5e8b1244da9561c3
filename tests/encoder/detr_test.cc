// DETR's real weights, on real image features.
//
// Under emulation, the slow float work comes from a native run: $ENC8_DETR_MODEL is a converted file, and
// $ENC8_DETR_REFERENCE is where the FP32 output is kept.

#include <cstdlib>

#include "enc8/positions.h"
#include "io/mapped_file.h"
#include "io/npy.h"
#include "reference/reference.h"
#include "support/data.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

namespace fs = std::filesystem;

tools::FloatModel checkpoint() {
  const char* folder = std::getenv("ENC8_DEMO_DIR");
  REQUIRE(folder != nullptr);
  return tools::import_model(fs::path(folder) / "detr-resnet-50", {.encoder_only = true});
}

std::vector<float> reference_output(const Inputs& inputs) {
  const char* kept = std::getenv("ENC8_DETR_REFERENCE");
  if (kept && fs::exists(kept)) return tools::NpyArray::read(kept).floats();
  std::vector<float> output = tools::run_reference(checkpoint(), inputs).output;
  if (kept) {
    tools::OutputFile file(kept, {});
    tools::write_npy_header(file, std::array{output.size()});
    file.write(std::as_bytes(std::span(output)));
    file.commit();
  }
  return output;
}

// The encoder has 7.9 million weights, of which 3.1 million are stored again for skipping zeros.
void check_sizes(const Model& model) {
  const auto sizes = [&](size_t tokens, bool skip_zeros, bool in_place) {
    return value_of(portable_arena_sizes(model, {2, tokens}, skip_zeros, in_place));
  };
  CHECK(model.bytes().size() <= 11'400'000);
  CHECK(sizes(725, false, false).weights <= 8'300'000);
  CHECK(sizes(725, true, false).weights <= 11'400'000);
  CHECK(sizes(725, true, true).weights + sizes(725, true, true).scratch <= 2'000'000);
  CHECK(sizes(7250, true, true).scratch <= 10 * sizes(725, true, true).scratch);
}

TEST_CASE("DETR's encoder keeps 36 dB, within its memory bounds") {
  const fs::path data = data_path("../../examples/data");
  const std::vector<float> src = tools::NpyArray::read(data / "detr-features.npy").floats();
  const std::vector<uint8_t> padding = tools::NpyArray::read(data / "detr-padding.npy").flags();
  std::vector<float> pos(src.size());
  const Inputs inputs = {
      .src = {src, {725, 2, 256}}, .pos = {pos, {725, 2, 256}}, .key_padding_mask = {padding, {2, 725}}};
  require_ok(sine_positions_2d({2, 25, 29, 256}, inputs, pos));
  const std::vector<float> expected = reference_output(inputs);

  std::optional<tools::MappedFile> mapped;
  std::optional<tools::ModelFile> converted;
  const char* path = std::getenv("ENC8_DETR_MODEL");
  const auto bytes =
      path ? mapped.emplace(path).bytes() : converted.emplace(tools::convert(checkpoint())).bytes();
  check_sizes(value_of(Model::open(bytes)));

  const char* only = std::getenv("ENC8_EXPECT_ISA");
  if (only) CHECK(isa_name(best_isa()) == std::string(only));
  for (const Isa isa : only ? std::vector{best_isa()} : supported_isas()) {
    INFO("on " << isa_name(isa));
    CHECK(tools::measure_accuracy(Runner(bytes, {2, 725, 2}, {.isa = isa, .in_place = true}).run(inputs),
                                  expected, 256)
              .median_snr >= 36);
  }
}

}  // namespace
}  // namespace enc8::testing
