// The program on whole detectors, against what transformers gave for the fixtures' photos.

#include <algorithm>
#include <cmath>

#include "cli/program.h"
#include "io/bytes.h"
#include "io/mapped_file.h"
#include "picture/picture.h"
#include "support/data.h"
#include "support/detectors.h"

namespace enc8::testing {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

const std::string kImages = data_path("images/");

// An uncompressed BMP file.
std::string bitmap(const Pixels& pixels) {
  const size_t stride = (3 * pixels.width + 3) / 4 * 4;
  std::string file = "BM";
  constexpr size_t kHeaders = 54, kOnePlaneOf24Bits = 24 << 16 | 1;
  for (const size_t word :
       std::initializer_list<size_t>{kHeaders + stride * pixels.height, 0, kHeaders, 40, pixels.width,
                                     pixels.height, kOnePlaneOf24Bits, 0, 0, 0, 0, 0, 0}) {
    for (int shift = 0; shift < 32; shift += 8) file += static_cast<char>(word >> shift);
  }
  for (size_t y = pixels.height; y-- > 0;) {
    for (size_t i = 0; i < stride; ++i) {
      file += i < 3 * pixels.width ? static_cast<char>(pixels.rgb[3 * y * pixels.width + i + 2 - i % 3 * 2])
                                   : '\0';
    }
  }
  return file;
}

Pixels blank(size_t width, size_t height) {
  return {std::vector<uint8_t>(3 * width * height, 128), width, height};
}

struct Detecting : Program {
  Detecting() {
    succeed({"convert", checkpoint, "-o", model});
    for (const DetectorCase& each : cases) photos.push_back(data_path("detectors/") + each.name + ".png");
  }

  Words detect(const Words& files) const {
    return Words{"detect", model, "--threshold", "0", "--image"} + files;
  }

  std::string checkpoint = detector_checkpoint("bottleneck").string();
  std::vector<DetectorCase> cases = detector_cases("bottleneck");
  std::string model = folder / "detector.enc8";
  Words photos;
};

// Whether each edge is within `tolerance` of the photo's side.
bool is_near(const json& found, const Detection& expected, const Pixels& photo, float tolerance) {
  const float edges[] = {expected.box.x0, expected.box.y0, expected.box.x1, expected.box.y1};
  for (size_t i = 0; i < 4; ++i) {
    const auto side = static_cast<float>(i % 2 == 0 ? photo.width : photo.height);
    if (std::abs(found["box"][i].get<float>() - edges[i]) > tolerance * side) return false;
  }
  return true;
}

TEST_CASE("detect prints the library's objects, among which is the best of transformers") {
  Detecting program;
  const tools::MappedFile file(program.model);
  const Model model = value_of(Model::open(file.bytes()));
  const ArenaSizes sizes = value_of(portable_detector_sizes(model, {}));
  std::vector<std::byte> memory(sizes.weights + sizes.scratch);
  Arena arena(memory);
  DetectorSession session =
      value_of(DetectorSession::create(value_of(Detector::prepare(model, arena)), {}, arena));

  const Words labels = {"cat", "dog", "traffic light", "crème brûlée", "kite"};
  const json results = program.json_from(program.detect(program.photos));
  REQUIRE(results.size() == program.cases.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const DetectorCase& expected = program.cases[i];
    const json& objects = results[i]["objects"];
    CAPTURE(objects.dump());
    CHECK(results[i]["file"] == program.photos[i]);
    REQUIRE(objects.size() == expected.objects.size());
    // Scores that are nearly tied may change places.
    CHECK(std::any_of(objects.begin(), objects.end(), [&](const json& object) {
      return object["class"] == expected.objects[0].label &&
             is_near(object, expected.objects[0], expected.photo, 0.03F);
    }));
    const std::span<const Detection> exact = value_of(session.detect(expected.photo.image(), 0));
    for (size_t j = 0; j < objects.size(); ++j) {
      CHECK(objects[j]["class"] == exact[j].label);
      CHECK(objects[j]["score"] == exact[j].score);
      CHECK(is_near(objects[j], exact[j], expected.photo, 2e-4F));
      CHECK(objects[j]["label"] == labels.at(objects[j]["class"]));
    }
  }
}

TEST_CASE("detect prints a line for each object above the threshold") {
  Detecting program;
  const std::string& photo = program.photos[0];
  const json objects = program.json_from(program.detect({photo}))[0]["objects"];
  const double between = (objects[1]["score"].get<double>() + objects[2]["score"].get<double>()) / 2;
  const std::string lines =
      program.succeed({"detect", program.model, "--image", photo, "--threshold", std::to_string(between)});
  CHECK(std::ranges::count(lines, '\n') == 2);
  CHECK(std::ranges::count(lines, '\t') == 12);
  CHECK(lines.starts_with(objects[0]["label"].get<std::string>() + "\t"));
  CHECK(lines.ends_with("\t" + photo + "\n"));

  CHECK(program.succeed({"detect", program.model, "--image", photo, "--threshold", "1"}).empty());
  CHECK_THAT(program.errors, ContainsSubstring("nothing in"));
  for (const char* threshold : {"50", "-0.1", "nan"}) {
    program.fail({"detect", program.model, "--image", photo, "--threshold", threshold}, 2, "--threshold");
  }
}

TEST_CASE("A photo's result depends on --size, and not on the threads or the other photos") {
  Detecting program;
  const Words& photos = program.photos;
  const json alone = program.json_from(program.detect({photos[0]}))[0];
  CHECK(program.json_from(program.detect({photos[1], photos[0]}) + Words{"--threads", "2"})[1] == alone);
  CHECK(program.json_from(program.detect({photos[0]}) + Words{"--size", "75"})[0] == alone);
  CHECK(program.json_from(program.detect({photos[0]}) + Words{"--size", "40"})[0] != alone);
  program.fail(program.detect(photos) + Words{"--size", "4097"}, 2, "--size");
}

TEST_CASE("A bad image loses no other result") {
  Detecting program;
  const json good = program.json_from(program.detect(program.photos));
  CHECK(program.call(program.detect(
                         {program.photos[0], kImages + "cut_baseline.jpg", "absent.png", program.photos[1]}) +
                     Words{"--json"}) == 1);
  CHECK(json::parse(program.out) == good);
  CHECK_THAT(program.errors, ContainsSubstring("cut_baseline.jpg") && ContainsSubstring("absent.png") &&
                                 ContainsSubstring("2 of 4 images"));
}

TEST_CASE("Images of one pixel, very long ones and blank ones get boxes and drawings") {
  Detecting program;
  for (const Pixels& pixels : {blank(1, 1), blank(32768, 1), blank(2, 9000), blank(200, 1), blank(64, 48)}) {
    CAPTURE(pixels.width, pixels.height);
    const std::string photo = program.folder.write("blank.bmp", bitmap(pixels));
    const json result =
        program.json_from(program.detect({photo}) + Words{"--draw", program.folder.path()})[0];
    CHECK(result["objects"].size() == 11);
    for (const json& object : result["objects"]) {
      const auto [x0, y0, x1, y1] = object["box"].get<std::array<double, 4>>();
      CHECK((x0 <= x1 && 0 <= x0 + x1 && x0 + x1 <= 2.0 * static_cast<double>(pixels.width)));
      CHECK((y0 <= y1 && 0 <= y0 + y1 && y0 + y1 <= 2.0 * static_cast<double>(pixels.height)));
    }
    CHECK(tools::read_picture(result["drawing"].get<std::string>()).extent ==
          tools::Extent{pixels.height, pixels.width});
  }
}

TEST_CASE("Boxes are in the upright photo's pixels") {
  Detecting program;
  const std::string turned = kImages + "turned_exif.jpg";
  const tools::Picture upright = tools::read_picture(turned);
  const std::string plain = program.folder.write(
      "plain.bmp", bitmap({upright.values, upright.extent.width, upright.extent.height}));
  const json results = program.json_from(program.detect({turned, plain}));
  CHECK(results[0]["objects"] == results[1]["objects"]);
}

TEST_CASE("A drawing replaces only an earlier one of the same photo") {
  Detecting program;
  const WordPath drawings = program.folder / "new" / "drawings";
  const auto draw = [&](const Words& photos) {
    Words names;
    for (const json& result : program.json_from(program.detect(photos) + Words{"--draw", drawings})) {
      const fs::path name = result["drawing"].get<std::string>();
      CHECK(name.parent_path() == drawings);
      names.push_back(name.filename().string());
    }
    return names;
  };
  fs::create_directory(program.folder / "other");
  const std::string first = program.folder.write("x.bmp", bitmap(blank(40, 30)));
  const std::string second = program.folder.write("other/x.png", bitmap(blank(40, 30)));
  CHECK(draw({first, second}) == Words{"x.boxes.jpg", "x-2.boxes.jpg"});
  CHECK(draw({second}) == Words{"x-2.boxes.jpg"});
  CHECK(draw({first, drawings / "x.boxes.jpg"}) == Words{"x-3.boxes.jpg", "x.boxes.boxes.jpg"});

  const std::string mine = contents_of(kImages + "turned_exif.jpg");
  program.folder.write("new/drawings/x.boxes.jpg", mine);
  CHECK(draw({first}) == Words{"x-3.boxes.jpg"});
  CHECK(contents_of(drawings / "x.boxes.jpg") == mine);
  program.fail(program.detect({first}) + Words{"--draw", first}, 1, "cannot make the folder");
}

TEST_CASE("bench times a detector on a photo") {
  Detecting program;
  const json report =
      program.json_from({"bench", program.model, "--image", program.photos[0], "--runs", "2", "--profile"});
  CHECK(report["min_ms"] > 0);
  CHECK(report["min_ms"] <= report["median_ms"]);
  CHECK(report["image_width"] == program.cases[0].photo.width);
  CHECK(std::ranges::any_of(report["profile"], [](const json& stage) { return stage["gop_per_s"] > 0; }));
}

TEST_CASE("inspect gives an arena in which the detector runs") {
  Detecting program;
  const json facts = program.json_from({"inspect", program.model, "--image-size", "131x101"});
  CHECK(facts["head"] == "detector");
  CHECK(std::vector<int>{facts["labels"], facts["queries"], facts["shortest_side"], facts["longest_side"]} ==
        std::vector{5, 11, 75, 133});
  CHECK(facts["in_place_arena_bytes"] <
        program.json_from({"inspect", program.model})["in_place_arena_bytes"]);
  CHECK(program.json_from({"inspect", program.model, "--tokens", "20"})["tokens"] == 20);

  const tools::MappedFile file(program.model);
  std::vector<std::byte> memory(facts["in_place_arena_bytes"].get<size_t>());
  Arena arena(memory);
  const Detector detector =
      value_of(Detector::prepare(value_of(Model::open(file.bytes())), arena, {.in_place = true}));
  DetectorSession session = value_of(DetectorSession::create(detector, {131, 101}, arena));
  CHECK(value_of(session.detect(blank(131, 101).image(), 0)).size() == 11);

  for (const char* size : {"131", "0x5", "-3x4"})
    program.fail({"inspect", program.model, std::string("--image-size=") + size}, 2, "WxH");
}

TEST_CASE("check compares a whole detector with FP32, and with the user's logits") {
  Detecting program;
  Array logits = {{program.cases.size(), 11, 6}};
  for (const DetectorCase& each : program.cases)
    logits.values.insert(logits.values.end(), each.logits.begin(), each.logits.end());
  const Words check = Words{"check", program.model, "--image"} + program.photos;
  const Words against = {"--against", program.checkpoint},
              expected = {"--expected", program.save("logits.npy", logits)};

  Words rows;
  for (const json& row : program.json_from(check + against + expected)) rows.push_back(row["after"]);
  CHECK(rows == Words{"logits", "boxes", "expected", "FP32 expected"});
  program.succeed(check + against + Words{"--size", "50"});

  CHECK(program.call(check + against + Words{"--floor", "90"}) == 1);
  CHECK_THAT(program.errors, ContainsSubstring("failed at \"logits\""));
  program.fail(check + Words{"--against", detector_checkpoint("timm-dc5").string()}, 1,
               "not converted from this checkpoint");
  program.fail(check + Words{"--expected", program.save("bad.npy", {{2}, {1, 2}})}, 1, "expected the logits");

  tools::FloatModel other = import_detector("bottleneck");
  std::swap(other.detector->layers[0], other.detector->layers[2]);
  program.folder.write("detector.enc8", tools::as_text(Converted(std::move(other)).file.bytes()));
  CHECK(program.call(check + against) == 1);
  CHECK_THAT(program.errors, ContainsSubstring("other weights"));
}

TEST_CASE("The wrong command for a model names the right one") {
  Detecting program;
  const Words image = {"--image", program.photos[0]};
  program.fail(Words{"classify", program.model} + image, 1, "`enc8 detect`");
  program.fail(Words{"embed", program.model, "-o", program.output} + image, 1, "`enc8 detect`");

  const std::string vit = program.convert("vit");
  program.fail(Words{"detect", vit} + image, 1, "`enc8 classify`");
  program.fail(Words{"bench", vit} + image, 1, "not a detector");
  program.fail({"inspect", vit, "--image-size", "640x480"}, 1, "not a detector");
  program.fail(Words{"check", vit, "--against", fixture_folder("vit"), "--size", "9"} + image, 1,
               "--size is for");
  program.fail(Words{"detect", program.convert("sentence")} + image, 1, "`enc8 embed`");
  program.succeed({"convert", program.checkpoint, "--encoder-only", "-o", program.model});
  program.fail(Words{"detect", program.model} + image, 1, "without --encoder-only");
}

}  // namespace
}  // namespace enc8::testing
