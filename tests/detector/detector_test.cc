#include <cmath>

#include "detector/runner.h"
#include "support/models.h"

namespace enc8::testing {
namespace {

// In PyTorch, rounding only these random models' weights to 8 bits leaves 21 to 32 dB. Rounding the
// activations too, and Winograd's larger ones, may cost 6 more, and each bit less another 6.
double floor_for(size_t bits) { return bits == 8 ? 15 : 9; }

double snr(const std::vector<float>& actual, const std::vector<float>& expected) {
  return tools::measure_accuracy(actual, expected, expected.size()).median_snr;
}

TEST_CASE("Each kind of detector gives PyTorch's logits and boxes, at 8 and 7 bits") {
  const std::string name = GENERATE(from_range(kDetectors));
  const size_t bits = GENERATE(8, 7);
  const tools::ModelFile file = tools::convert(import_detector(name), {.bits = bits});
  for (const Isa isa : supported_isas()) {
    DetectorRunner runner(file.bytes(), {}, {.isa = isa, .in_place = true});
    for (const DetectorCase& example : detector_cases(name)) {
      CAPTURE(name, bits, isa_name(isa), example.name);
      const DetectorRunner::Outputs out = runner.run(example.photo.image());
      CHECK(snr(out.logits, example.logits) >= floor_for(bits));
      CHECK(snr(out.boxes, example.boxes) >= floor_for(bits) + 6);
    }
  }
}

TEST_CASE("A photo gives the same bits on any threads, in place or not, under any limits", "[threads]") {
  ON_EVERY_ISA;
  const auto [name, bits] = GENERATE(table<std::string, size_t>({{"bottleneck", 7}, {"timm-dc5", 8}}));
  const tools::ModelFile file = tools::convert(import_detector(name), {.bits = bits});
  const std::vector<DetectorCase> cases = detector_cases(name);
  const Pixels& photo = cases.front().photo;
  const DetectorRunner::Outputs expected = DetectorRunner(file.bytes(), {}, {isa}).run(photo.image());

  DetectorRunner runner(file.bytes(), {.width = photo.width, .height = photo.height, .threads = 3},
                        {.isa = isa, .in_place = true});
  CHECK((runner.run(photo.image()) == expected));
  CHECK((runner.run(cases.front().resized.image()) == expected));
}

TEST_CASE("A camera's other formats and strides give the same bits") {
  const tools::ModelFile file = tools::convert(import_detector("bottleneck"));
  DetectorRunner runner(file.bytes());
  const Pixels photo = detector_cases("bottleneck").front().photo;
  const size_t stride = 4 * photo.width + 5;
  const Guarded<uint8_t> bgra(stride * photo.height - 5);
  for (size_t i = 0; i < photo.rgb.size(); ++i) {
    bgra[i / 3 / photo.width * stride + i / 3 % photo.width * 4 + 2 - i % 3] = photo.rgb[i];
  }
  CHECK((runner.run({bgra.span(), photo.width, photo.height, PixelFormat::kBgra, stride}) ==
         runner.run(photo.image())));
}

TEST_CASE("Detections are the queries above the threshold, best first, in the photo's pixels") {
  const std::string name = GENERATE("bottleneck", "table");
  const tools::ModelFile file = tools::convert(import_detector(name));
  DetectorRunner runner(file.bytes());
  const DetectorCase example = detector_cases(name).front();
  const std::span<const Detection> all = value_of(runner.session.detect(example.photo.image(), 0));
  const std::vector<Detection> found(all.begin(), all.end());
  REQUIRE(found.size() == example.objects.size());
  CHECK(std::ranges::is_sorted(found, std::greater(), &Detection::score));

  const float near = 0.06f * static_cast<float>(std::max(example.photo.width, example.photo.height));
  const auto matches = [&](const Detection& expected) {
    return std::ranges::any_of(found, [&](const Detection& one) {
      const Box &a = one.box, &b = expected.box;
      return one.label == expected.label && std::abs(one.score - expected.score) < 0.08f &&
             std::max({std::abs(a.x0 - b.x0), std::abs(a.y0 - b.y0), std::abs(a.x1 - b.x1),
                       std::abs(a.y1 - b.y1)}) < near;
    });
  };
  // Where two labels are nearly tied, either may win.
  CHECK(static_cast<size_t>(std::ranges::count_if(example.objects, matches)) + 1 >= found.size());
  CHECK(value_of(runner.session.detect(example.photo.image(), found[2].score)).size() == 2);
  CHECK(value_of(runner.session.detect(example.photo.image(), 1)).empty());
}

TEST_CASE("A detector's file runs as an encoder, with the bits of the encoder's own file") {
  const std::string name = GENERATE("bottleneck", "table");
  const size_t bits = GENERATE(8, 7);
  tools::ImportFlags flags = detector_flags(name);
  flags.encoder_only = true;
  const tools::ModelFile whole = tools::convert(import_detector(name), {.bits = bits});
  const tools::ModelFile alone =
      tools::convert(tools::import_model(detector_checkpoint(name), flags), {.bits = bits});
  Runner from_whole(whole.bytes(), {1, 9}), from_alone(alone.bytes(), {1, 9});
  const size_t width = from_alone.model.config().width;
  const std::vector<float> values = Random().normal(9 * width);
  const Inputs inputs = {.src = {values, {9, 1, width}}, .pos = {values, {9, 1, width}}};
  CHECK(same_bits(from_whole.run(inputs), from_alone.run(inputs)));
  CHECK(from_whole.weights.span().size() == from_alone.weights.span().size());
  check_fails(Detector::bytes_needed(from_alone.model).status(), Code::kUnsupported, "not a detector");
}

}  // namespace
}  // namespace enc8::testing
