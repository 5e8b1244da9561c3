// Odd photos, bad arguments and damaged files.

#include <cmath>
#include <functional>

#include "detector/runner.h"
#include "image/resize.h"
#include "reference/detector.h"

namespace enc8::testing {
namespace {

Pixels blank(size_t width, size_t height) {
  return {std::vector<uint8_t>(3 * width * height, 200), width, height};
}

TEST_CASE("Blank photos of one pixel, or very long or tall, give the reference's logits") {
  const tools::FloatModel source = import_detector("timm-dc5");
  const tools::ModelFile file = tools::convert(source);
  DetectorRunner runner(file.bytes(), {.threads = 2});
  const Config& config = source.config;
  const auto [width, height] = GENERATE(table<size_t, size_t>({{1, 1}, {30000, 1}, {2, 9000}, {150, 1}}));
  CAPTURE(width, height);
  const detail::ImageSize size =
      detail::fit_sides({width, height}, config.shortest_side, config.longest_side);
  const std::vector<float> expected =
      tools::run_reference_detector(source, blank(size.width, size.height).rgb, size.width, size.height)
          .logits;
  CHECK(tools::measure_accuracy(runner.run(blank(width, height).image()).logits, expected, expected.size())
            .median_snr >= 15);
}

TEST_CASE("A session takes its frame's shape or a squarer one, either way up, and refuses a longer one") {
  const tools::ModelFile file = tools::convert(import_detector("bottleneck"));
  DetectorRunner runner(file.bytes(), {.width = 50, .height = 40, .size = 64});
  for (const auto& [width, height] : {std::pair{50, 40}, {400, 500}, {45, 44}, {3, 3}})
    runner.run(blank(width, height).image());
  check_fails(runner.session.detect(blank(60, 40).image()).status(), Code::kOverLimit,
              "60 x 40 is resized to 96 x 64");
  runner.run(blank(50, 40).image());
}

TEST_CASE("Bad photos, thresholds, outputs and limits get an error") {
  const tools::ModelFile file = tools::convert(import_detector("bottleneck"));
  DetectorRunner runner(file.bytes());
  const Pixels photo = blank(4, 3);
  CHECK_FALSE(runner.session.detect({photo.rgb, 4, 4}).ok());
  CHECK_FALSE(runner.session.detect({photo.rgb, 0, 3}).ok());
  for (const float bad : {-0.1f, 50.0f, NAN}) {
    check_fails(runner.session.detect(photo.image(), bad).status(), Code::kBadArgument, "threshold");
  }
  check_fails(runner.session.run(photo.image(), {}, {}), Code::kBadShape, "logits has 0 values");

  const auto status = [&](const DetectorLimits& limits) {
    return DetectorSession::bytes_needed(runner.model, limits).status();
  };
  check_fails(status({.width = 10}), Code::kBadArgument, "both a width and a height");
  check_fails(status({.threads = 0}), Code::kBadArgument, "at least 1 thread");
  check_fails(status({.size = 4097}), Code::kOverLimit, "at most");
  check_fails(status({.width = SIZE_MAX, .height = 1}), Code::kOverLimit, "at most");
  check_fails(DetectorSession::create(runner.detector, {.threads = 2}, runner.scratch_arena).status(),
              Code::kBadArgument, "executor");
  check_fails(DetectorSession::create(runner.detector, {}, runner.scratch_arena).status(),
              Code::kArenaTooSmall, "needs " + std::to_string(runner.scratch.span().size()));
}

TEST_CASE("A grid past the learned positions is refused") {
  const std::string name = *std::ranges::find_if(kDetectors, [](const std::string& each) {
    return import_detector(each).config.positions == PositionKind::kLearned2d;
  });
  const tools::ModelFile file = tools::convert(import_detector(name));
  DetectorRunner runner(file.bytes(), {.size = 1700});
  check_fails(runner.session.detect(blank(1, 1).image()).status(), Code::kOverLimit,
              "has positions for 50 x 50");
}

TEST_CASE("A detector that makes no sense is an error") {
  const tools::ModelFile whole = tools::convert(import_detector("bottleneck"), {.bits = 7});
  const auto refused = [&](const std::function<void(schema::DetectorT&)>& change, const char* text) {
    const std::unique_ptr<schema::ModelT> file = schema::UnPackModel(whole.bytes().data());
    change(*file->detector);
    flatbuffers::FlatBufferBuilder builder = tools::ModelFile::start(1 << 16);
    const tools::ModelFile changed(builder, schema::CreateModel(builder, file.get()));
    check_fails(Model::open(changed.bytes()).status(), Code::kBadModel, text);
  };
  using Part = schema::DetectorT;
  refused([](Part& d) { d.shortest_side = 0; }, "shorter side is 0");
  refused([](Part& d) { d.backbone->mean.pop_back(); }, "three channels");
  refused([](Part& d) { d.backbone->stem_outputs = 65; }, "multiple of 64");
  refused([](Part& d) { d.backbone->blocks[0]->second->kernel = 2; }, "neither 1 nor 3");
  refused([](Part& d) { d.backbone->blocks[0]->second->products.pop_back(); }, "wrong number of products");
  refused([](Part& d) { d.backbone->blocks[0]->second->dilation = 0; }, "a dilation is 0");
  refused([](Part& d) { d.backbone->blocks[0]->third->stride = 2; }, "is not 1 x 1 with stride 1");
  refused([](Part& d) { d.backbone->blocks[0]->first->stride ^= 3; }, "does not fit its convolutions");
  refused([](Part& d) { d.backbone->blocks[0]->second->products[5]->corrections.clear(); },
          "mixes 7 and 8 bits");
  refused([](Part& d) { d.backbone->blocks[0]->first->products[0]->corrections.clear(); },
          "mixes 7 and 8 bits");
  refused([](Part& d) { d.layers[0]->cross.reset(); }, "cross-attention");
  refused([](Part& d) { d.queries.pop_back(); }, "the queries");
  refused([](Part& d) { d.labels.emplace_back(); }, "the classes' head");
  refused([](Part& d) { d.box.pop_back(); }, "three layers");
}

}  // namespace
}  // namespace enc8::testing
