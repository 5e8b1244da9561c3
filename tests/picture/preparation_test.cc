#include "picture/preparation.h"

#include "io/json.h"
#include "io/scratch.h"
#include "support/data.h"

namespace enc8::tools {
namespace {

const std::filesystem::path kPhotos = data_path("images");

Preparation prepare(std::string_view config) { return parse_preparation(parse_json(config, "config")); }

TEST_CASE("Images are prepared as transformers prepares them") {
  const nlohmann::json cases = read_json(kPhotos / "prepared.json");
  REQUIRE(!cases.empty());
  for (const nlohmann::json& expected : cases) {
    const auto name = expected["image"].get<std::string>();
    CAPTURE(name, expected["config"].dump());
    const Preparation preparation = parse_preparation(expected["config"]);
    CHECK(std::vector<size_t>{3, preparation.output.height, preparation.output.width} ==
          expected["shape"].get<std::vector<size_t>>());
    const auto values = expected["values"].get<std::vector<float>>();
    CHECK_THAT(load_prepared(kPhotos / name, preparation),
               Catch::Matchers::Approx(values).epsilon(0).margin(1e-6));
  }
}

TEST_CASE("The default size is 224") {
  for (const char* config : {"{}", R"({"image_processor_type": "DeiTImageProcessor"})"}) {
    CHECK(prepare(config).output.height == 224);
    CHECK(prepare(config).output.width == 224);
  }
}

TEST_CASE("A setting that is wrong or not implemented is named") {
  CHECK_REFUSED(prepare("[]"), "not a JSON object");
  CHECK_REFUSED(prepare(R"({"image_processor_type": "CLIPImageProcessor"})"), "CLIPImageProcessor");
  CHECK_REFUSED(prepare(R"({"feature_extractor_type": "BeitFeatureExtractor"})"), "BeitFeatureExtractor");
  CHECK_REFUSED(prepare(R"({"do_pad": true})"), "sets do_pad to true, which is not implemented");
  CHECK_REFUSED(prepare(R"({"flip_channels": true})"), "flip_channels");
  CHECK_REFUSED(prepare(R"({"auto_map": {"AutoImageProcessor": "own.Processor"}})"), "auto_map");
  CHECK_REFUSED(prepare(R"({"data_format": "channels_last"})"), "data_format");
  CHECK_REFUSED(prepare(R"({"size": 9, "default_to_square": false})"), "needs do_center_crop");
  CHECK_REFUSED(prepare(R"({"do_resize": "yes"})"), "do_resize");
  CHECK_REFUSED(prepare(R"({"size": {"longest_edge": 9}})"), "longest_edge");
  CHECK_REFUSED(prepare(R"({"size": {"shortest_edge": 9}})"), "needs do_center_crop");
  CHECK_REFUSED(prepare(R"({"size": 0})"), "is not a size");
  CHECK_REFUSED(prepare(R"({"size": 4294967297})"), "size must be a whole number");
  CHECK_REFUSED(prepare(R"({"do_center_crop": true})"), "crop_size");
  CHECK_REFUSED(prepare(R"({"resample": 6})"), "resample");
  CHECK_REFUSED(prepare(R"({"resample": 18446744073709551615})"), "resample");
  CHECK_REFUSED(prepare(R"({"rescale_factor": NaN})"), "rescale_factor");
  CHECK_REFUSED(prepare(R"({"image_mean": [1, 2]})"), "three channels");
  CHECK_REFUSED(prepare(R"({"image_std": [1, 0, 1]})"), "divide by zero");
}

TEST_CASE("A picture that cannot take the model's shape is refused") {
  CHECK_REFUSED(load_prepared(kPhotos / "rgb.png", prepare(R"({"do_resize": false})")),
                "is 18 x 13 pixels, but the model takes 224 x 224");
  const Preparation preparation =
      prepare(R"({"size": {"shortest_edge": 256}, "do_center_crop": true, "crop_size": 224})");
  CHECK_REFUSED(load_prepared(kPhotos / "narrow.png", preparation), "too narrow");
}

}  // namespace
}  // namespace enc8::tools
