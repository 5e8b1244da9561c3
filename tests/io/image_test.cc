#include "io/image.h"

#include "io/json.h"
#include "io/limits.h"
#include "io/scratch.h"

namespace enc8::tools {
namespace {

using namespace std::string_literals;

const std::filesystem::path kImages = ENC8_TEST_DATA "/images";

ImagePreparation prepare(std::string_view config) {
  return ImagePreparation::parse(parse_json(config, "config"));
}

TEST_CASE("Images are prepared as transformers prepares them") {
  const nlohmann::json cases = read_json(kImages / "expected.json");
  REQUIRE(!cases.empty());
  for (const nlohmann::json& expected : cases) {
    const auto name = expected["image"].get<std::string>();
    CAPTURE(name, expected["config"].dump());
    const ImagePreparation preparation = ImagePreparation::parse(expected["config"]);
    CHECK(std::vector<size_t>{3, preparation.height(), preparation.width()} ==
          expected["shape"].get<std::vector<size_t>>());
    // JPEG decoders may round differently: by two levels of 255 here, on a range of 2.
    const double margin = name.ends_with(".jpg") ? 2 * 2.0 / 255 + 1e-6 : 1e-6;
    const auto values = expected["values"].get<std::vector<float>>();
    CHECK_THAT(preparation.load(kImages / name), Catch::Matchers::Approx(values).epsilon(0).margin(margin));
  }
}

TEST_CASE("The default size is 224, and 16-bit grey is scaled") {
  const ImagePreparation preparation = prepare("{}");
  CHECK(preparation.height() == 224);
  CHECK(preparation.width() == 224);
  CHECK(preparation.load(kImages / "l16.png") == preparation.load(kImages / "l.png"));
}

TEST_CASE("A setting that is wrong or not implemented is named") {
  CHECK_REFUSED(prepare("[]"), "not a JSON object");
  CHECK_REFUSED(prepare(R"({"image_processor_type": "CLIPImageProcessor"})"), "CLIPImageProcessor");
  CHECK_REFUSED(prepare(R"({"feature_extractor_type": "DeiTFeatureExtractor"})"), "DeiTFeatureExtractor");
  CHECK_REFUSED(prepare(R"({"do_pad": true})"), "\"do_pad\": true is not implemented");
  CHECK_REFUSED(prepare(R"({"default_to_square": false})"), "default_to_square");
  CHECK_REFUSED(prepare(R"({"do_resize": "yes"})"), "do_resize");
  CHECK_REFUSED(prepare(R"({"size": {"longest_edge": 9}})"), "longest_edge");
  CHECK_REFUSED(prepare(R"({"size": {"shortest_edge": 9}})"), "needs do_center_crop");
  CHECK_REFUSED(prepare(R"({"size": 0})"), "is not a size");
  CHECK_REFUSED(prepare(R"({"size": 4294967297})"), "is not a size");
  CHECK_REFUSED(prepare(R"({"do_center_crop": true})"), "crop_size");
  CHECK_REFUSED(prepare(R"({"resample": 6})"), "resample");
  CHECK_REFUSED(prepare(R"({"resample": 18446744073709551615})"), "resample");
  CHECK_REFUSED(prepare(R"({"rescale_factor": NaN})"), "rescale_factor");
  CHECK_REFUSED(prepare(R"({"image_mean": [1, 2]})"), "three channels");
  CHECK_REFUSED(prepare(R"({"image_std": [1, 0, 1]})"), "divide by zero");
}

TEST_CASE("A file that is no whole image of a usable size is refused") {
  const testing::Scratch folder;
  const ImagePreparation preparation = prepare(R"({"size": 4})");
  CHECK_REFUSED(preparation.load(folder.write("a.gif", "GIF89a")), "a.gif\" is neither a JPEG nor a PNG");
  for (const char* name : {"turned6.png", "baseline.jpg"}) {
    const std::string file = testing::contents_of(kImages / name);
    CHECK_REFUSED(preparation.load(folder.write(name, file.substr(0, file.size() - 20))), "cut short");
  }
  CHECK_REFUSED(prepare(R"({"do_resize": false})").load(kImages / "rgb.png"),
                "is 18 x 13 pixels, but the model takes 224 x 224");
}

TEST_CASE("An image past the limits is refused") {
  const ImagePreparation preparation =
      prepare(R"({"size": {"shortest_edge": 256}, "do_center_crop": true, "crop_size": 224})");
  CHECK_REFUSED(preparation.load(kImages / "huge.png"), "is 16000 x 16000 pixels; the limits");
  CHECK_REFUSED(preparation.load(kImages / "bomb.png"), "cannot decode");
  CHECK_REFUSED(preparation.load(kImages / "narrow.png"), "too narrow");
  const std::string scans = "\xff\xd8" + testing::repeat("\xff\xda\0\2"s, kMaxJpegScans + 1);
  CHECK_REFUSED(preparation.load(testing::Scratch().write("scans.jpg", scans)), "scans");
}

}  // namespace
}  // namespace enc8::tools
