#include "io/json.h"
#include "io/scratch.h"
#include "picture/picture.h"
#include "support/data.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

const std::filesystem::path kImages = data_path("images");

// The fixture "vit", cut down to one patch of an image of another size.
Converted vit_that_takes(size_t height, size_t width, const nlohmann::json& preprocessor_config) {
  tools::FloatModel source = tools::import_model(fixture_folder("vit"), {});
  Config& config = source.config;
  config.image_height = height;
  config.image_width = width;
  config.max_tokens = (height / config.patch_size) * (width / config.patch_size) + 1;
  tools::Weights& positions = std::get<tools::PatchStem>(source.stem).positions;
  positions = positions.slice(0, config.max_tokens);
  source.image_preparation = preprocessor_config.dump();
  return Converted(std::move(source));
}

TEST_CASE("A model file alone prepares images as transformers does") {
  const nlohmann::json cases = tools::read_json(kImages / "prepared.json");
  REQUIRE(!cases.empty());
  for (const nlohmann::json& expected : cases) {
    CAPTURE(expected["image"].dump(), expected["config"].dump());
    std::optional<Converted> vit =
        vit_that_takes(expected["shape"][1], expected["shape"][2], expected["config"]);
    const Model model = value_of(Model::open(vit->file.bytes()));
    const Guarded<std::byte> memory(value_of(ImageProcessor::bytes_needed(model)));
    Arena arena(memory.span());
    ImageProcessor processor = value_of(ImageProcessor::create(model, arena));
    CHECK(arena.remaining() == 0);
    vit.reset();  // the processor has copied what it needs

    const auto values = expected["values"].get<std::vector<float>>();
    std::vector<float> pixels(values.size());
    const tools::Picture picture = tools::read_picture(kImages / expected["image"].get<std::string>());
    require_ok(processor.prepare(picture.image(), pixels));
    CHECK_THAT(pixels, Catch::Matchers::Approx(values).epsilon(0).margin(1e-6));
  }
}

TEST_CASE("An image processor refuses a small arena, a bad image and a wrong output") {
  const Converted vit = fixture("vit");
  const Model model = value_of(Model::open(vit.file.bytes()));
  std::vector<std::byte> memory(value_of(ImageProcessor::bytes_needed(model)));
  Arena small({memory.data(), memory.size() - 1}), arena(memory);
  check_fails(ImageProcessor::create(model, small).status(), Code::kArenaTooSmall, "the image processor");

  ImageProcessor processor = value_of(ImageProcessor::create(model, arena));
  const std::vector<uint8_t> bytes(12);
  std::vector<float> pixels(size_t{3} * 8 * 12);
  check_fails(processor.prepare({bytes, 3, 2}, pixels), Code::kBadShape, "needs 18 bytes");
  check_fails(processor.prepare({bytes, 2, 2}, std::span(pixels).subspan(1)), Code::kBadShape, "3 x 8 x 12");
  require_ok(processor.prepare({bytes, 2, 2}, pixels));
}

TEST_CASE("A model that cannot prepare images says why") {
  const Converted bert = fixture("bert");
  check_fails(ImageProcessor::bytes_needed(value_of(Model::open(bert.file.bytes()))).status(),
              Code::kUnsupported, "does not take images");
  const std::string old = contents_of(data_path("format/1/vit.enc8"));
  check_fails(ImageProcessor::bytes_needed(value_of(Model::open(std::as_bytes(std::span(old))))).status(),
              Code::kUnsupported, "convert its checkpoint again");
}

}  // namespace
}  // namespace enc8::testing
