// The calls of enc8_image.h.

#include "c_api/c_runner.h"
#include "c_api/each_argument.h"
#include "support/detectors.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

enc8_image c_image(const Pixels& pixels) {
  return {pixels.rgb.data(), pixels.rgb.size(), pixels.width, pixels.height};
}

// A detector, made ready through the C API alone, in an arena of exactly the size that it asks for.
struct CDetector {
  explicit CDetector(const enc8_detector_limits& wanted = {.threads = 1},
                     const enc8_executor* executor = nullptr)
      : limits(wanted) {
    require_ok(enc8_model_open(converted.file.bytes().data(), converted.file.bytes().size(), &model));
    require_ok(enc8_detector_bytes_needed(&model, nullptr, &sizes.weights));
    require_ok(enc8_detector_session_bytes_needed(&model, &limits, nullptr, &sizes.scratch));
    buffer.resize(sizes.weights + sizes.scratch);
    enc8_arena arena = {buffer.data(), buffer.size()};
    require_ok(enc8_detector_prepare(&model, &arena, nullptr, &detector));
    require_ok(enc8_detector_session_create(&detector, &limits, &arena, executor, &session));
    REQUIRE(arena.remaining == 0);
  }

  std::vector<float> logits_for(const enc8_image& image) {
    require_ok(enc8_detector_session_run(&session, &image, logits.data(), logits.size(), boxes.data(),
                                         boxes.size()));
    return logits;
  }

  static constexpr size_t kQueries = 11, kClasses = 6;

  Converted converted{import_detector("bottleneck")};
  DetectorCase example = detector_cases("bottleneck").back();
  std::vector<float> logits = std::vector<float>(kQueries * kClasses),
                     boxes = std::vector<float>(kQueries * 4);
  enc8_detector_limits limits;
  enc8_model model;
  enc8_arena_sizes sizes;
  std::vector<std::byte> buffer;
  enc8_detector detector;
  enc8_detector_session session;
};

TEST_CASE("C describes a detector") {
  const CDetector ready;
  enc8_config config;
  require_ok(enc8_detector_config(&ready.detector, &config));
  CHECK(config.head == ENC8_HEAD_DETECTOR);
  CHECK(std::vector{config.labels, config.queries, config.shortest_side, config.longest_side} ==
        std::vector<size_t>{5, 11, 75, 133});
  enc8_isa isa;
  require_ok(enc8_detector_isa(&ready.detector, &isa));
  CHECK(isa == enc8_best_isa());
  enc8_arena_sizes portable;
  require_ok(enc8_portable_detector_sizes(&ready.model, &ready.limits, nullptr, &portable));
  CHECK(portable.weights >= ready.sizes.weights);
  CHECK(portable.scratch >= ready.sizes.scratch);
}

TEST_CASE("C's detector gives PyTorch's boxes, on any threads and in any pixel format") {
  CDetector ready;
  const Pixels& photo = ready.example.photo;
  enc8_profile profile = {};
  require_ok(enc8_detector_session_set_profile(&ready.session, &profile));
  const std::vector<float> logits = ready.logits_for(c_image(photo));
  check_close(ready.boxes, ready.example.boxes, 4);
  CHECK(profile.stages[ENC8_STAGE_ATTENTION].operations > 0);

  const size_t stride = 4 * photo.width + 7;
  std::vector<uint8_t> bgra(stride * photo.height);
  for (size_t i = 0; i < photo.width * photo.height; ++i) {
    std::reverse_copy(&photo.rgb[3 * i], &photo.rgb[3 * i] + 3,
                      &bgra[i / photo.width * stride + i % photo.width * 4]);
  }
  const enc8_executor executor = {kThreadPerTask.run};
  CDetector threaded({photo.width, photo.height, 0, 3}, &executor);
  CHECK(threaded.logits_for(
            {bgra.data(), bgra.size(), photo.width, photo.height, ENC8_PIXELS_BGRA, stride}) == logits);
  CHECK(CDetector({.size = 40, .threads = 1}).logits_for(c_image(photo)) != logits);
}

TEST_CASE("C gets the logits and objects that C++ does, or no objects if they do not fit") {
  CDetector ready;
  std::vector<std::byte> memory(ready.buffer.size());
  Arena arena(memory);
  const Detector detector =
      value_of(Detector::prepare(value_of(Model::open(ready.converted.file.bytes())), arena));
  DetectorSession session = value_of(DetectorSession::create(detector, {}, arena));
  std::vector<float> logits = ready.logits;
  require_ok(session.run(ready.example.photo.image(), logits, ready.boxes));
  const std::span<const Detection> expected = value_of(session.detect(ready.example.photo.image(), 0));

  const enc8_image image = c_image(ready.example.photo);
  CHECK(ready.logits_for(image) == logits);
  std::vector<enc8_detection> objects(3);
  size_t count = 77;
  check_fails(enc8_detector_session_detect(&ready.session, &image, 0, objects.data(), 3, &count),
              ENC8_OVER_LIMIT, "11 objects were found");
  CHECK(count == 77);
  require_ok(
      enc8_detector_session_detect(&ready.session, &image, expected[3].score, objects.data(), 3, &count));
  REQUIRE(count == 3);
  const auto fields = [](const auto& o) {
    return std::tuple(o.label, o.score, o.box.x0, o.box.y0, o.box.x1, o.box.y1);
  };
  for (size_t i = 0; i < count; ++i) CHECK(fields(objects[i]) == fields(expected[i]));
}

TEST_CASE("The detector's calls refuse null pointers, empty handles and unset structs") {
  CDetector ready;
  enc8_arena arena = {ready.buffer.data(), ready.buffer.size()};
  enc8_image image = c_image(ready.example.photo);
  enc8_detection objects[CDetector::kQueries];
  enc8_config config;
  enc8_isa isa;
  size_t size;
  check_each_argument(enc8_detector_bytes_needed, &ready.model, nullptr, &size);
  check_each_argument(enc8_detector_prepare, &ready.model, &arena, nullptr, &ready.detector);
  check_each_argument(enc8_detector_config, &ready.detector, &config);
  check_each_argument(enc8_detector_isa, &ready.detector, &isa);
  check_each_argument(enc8_portable_detector_sizes, &ready.model, &ready.limits, nullptr, &ready.sizes);
  check_each_argument(enc8_detector_session_bytes_needed, &ready.model, &ready.limits, nullptr, &size);
  check_each_argument(enc8_detector_session_create, &ready.detector, &ready.limits, &arena, nullptr,
                      &ready.session);
  check_each_argument(enc8_detector_session_set_profile, &ready.session, nullptr);
  check_each_argument(enc8_detector_session_detect, &ready.session, &image, 0.5F, objects, std::size(objects),
                      &size);
  check_each_argument(enc8_detector_session_run, &ready.session, &image, ready.logits.data(),
                      ready.logits.size(), ready.boxes.data(), ready.boxes.size());

  const auto detect = [&] {
    return enc8_detector_session_detect(&ready.session, &image, 1, nullptr, 0, &size);
  };
  image.format = 5;
  check_fails(detect(), ENC8_BAD_ARGUMENT, "not a pixel format");
  image.pixels = nullptr;
  check_fails(detect(), ENC8_BAD_ARGUMENT, "image.pixels is null");
  image.reserved[5] = ready.limits.reserved[0] = 1;
  check_fails(detect(), ENC8_BAD_ARGUMENT, "image.reserved");
  check_fails(enc8_detector_session_bytes_needed(&ready.model, &ready.limits, nullptr, &size),
              ENC8_BAD_ARGUMENT, "limits.reserved");
}

TEST_CASE("C prepares an image for ViT") {
  const CRunner vit("vit");
  size_t size;
  check_each_argument(enc8_image_processor_bytes_needed, &vit.model, &size);
  std::vector<std::byte> memory(size);
  enc8_arena arena = {memory.data(), memory.size()};
  enc8_image_processor processor;
  check_each_argument(enc8_image_processor_create, &vit.model, &arena, &processor);
  CHECK(arena.remaining == 0);

  // The fixture's mean and deviation are one half, so the bytes 0 and 255 become -1 and 1.
  const uint8_t blue[] = {255, 0, 0};
  const enc8_image image = {blue, 3, 1, 1, ENC8_PIXELS_BGR};
  constexpr size_t kPlane = size_t{8} * 12;
  std::vector<float> pixels(3 * kPlane), expected(2 * kPlane, -1);
  expected.resize(3 * kPlane, 1);
  check_each_argument(enc8_image_processor_prepare, &processor, &image, pixels.data(), pixels.size());
  CHECK(pixels == expected);
  check_fails(enc8_detector_bytes_needed(&vit.model, nullptr, &size), ENC8_UNSUPPORTED, "detector");
}

}  // namespace
}  // namespace enc8::testing
