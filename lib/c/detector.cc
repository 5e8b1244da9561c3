// The detector's calls of enc8_image.h.

#include "enc8/detector.h"

#include <algorithm>

#include "c/checks.h"

using namespace enc8;
using namespace enc8::c;

enc8_status enc8_detector_bytes_needed(const enc8_model* model, const enc8_options* options, size_t* bytes) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_options(options));
  ENC8_REQUIRE(check_pointer("bytes", bytes));
  return deliver(Detector::bytes_needed(load<Model>(model), from_c(options)), bytes);
}

enc8_status enc8_detector_prepare(const enc8_model* model, enc8_arena* arena, const enc8_options* options,
                                  enc8_detector* detector) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_arena(arena));
  ENC8_REQUIRE(check_options(options));
  ENC8_REQUIRE(check_pointer("detector", detector));
  BorrowedArena memory(arena);
  return deliver(Detector::prepare(load<Model>(model), memory, from_c(options)), detector);
}

enc8_status enc8_detector_config(const enc8_detector* detector, enc8_config* config) {
  ENC8_REQUIRE(check_handle("detector", detector));
  ENC8_REQUIRE(check_pointer("config", config));
  *config = to_c(load<Detector>(detector).config());
  return {};
}

enc8_status enc8_detector_isa(const enc8_detector* detector, enc8_isa* isa) {
  ENC8_REQUIRE(check_handle("detector", detector));
  ENC8_REQUIRE(check_pointer("isa", isa));
  *isa = static_cast<enc8_isa>(load<Detector>(detector).isa());
  return {};
}

enc8_status enc8_detector_session_bytes_needed(const enc8_model* model, const enc8_detector_limits* limits,
                                               const enc8_options* options, size_t* bytes) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_limits(limits));
  ENC8_REQUIRE(check_options(options));
  ENC8_REQUIRE(check_pointer("bytes", bytes));
  return deliver(DetectorSession::bytes_needed(load<Model>(model), from_c(limits), from_c(options)), bytes);
}

enc8_status enc8_detector_session_create(const enc8_detector* detector, const enc8_detector_limits* limits,
                                         enc8_arena* arena, const enc8_executor* executor,
                                         enc8_detector_session* session) {
  ENC8_REQUIRE(check_handle("detector", detector));
  ENC8_REQUIRE(check_limits(limits));
  ENC8_REQUIRE(check_arena(arena));
  ENC8_REQUIRE(check_pointer("session", session));
  BorrowedArena memory(arena);
  return deliver(DetectorSession::create(load<Detector>(detector), from_c(limits), memory, from_c(executor)),
                 session);
}

enc8_status enc8_detector_session_detect(enc8_detector_session* session, const enc8_image* image,
                                         float threshold, enc8_detection* objects, size_t capacity,
                                         size_t* count) {
  ENC8_REQUIRE(check_handle("session", session));
  ENC8_REQUIRE(check_image(image));
  ENC8_REQUIRE(check_buffer("objects", objects, capacity));
  ENC8_REQUIRE(check_pointer("count", count));
  const auto found = load<DetectorSession>(session).detect(from_c(image), threshold);
  ENC8_REQUIRE(found.status());
  if (found->size() > capacity) {
    return to_c(detail::fail(Code::kOverLimit, "{} objects were found, but the capacity is {}", found->size(),
                             capacity));
  }
  std::ranges::transform(*found, objects, [](const Detection& object) { return to_c(object); });
  *count = found->size();
  return {};
}

enc8_status enc8_detector_session_run(enc8_detector_session* session, const enc8_image* image, float* logits,
                                      size_t logits_count, float* boxes, size_t boxes_count) {
  ENC8_REQUIRE(check_handle("session", session));
  ENC8_REQUIRE(check_image(image));
  ENC8_REQUIRE(check_buffer("logits", logits, logits_count));
  ENC8_REQUIRE(check_buffer("boxes", boxes, boxes_count));
  return to_c(
      load<DetectorSession>(session).run(from_c(image), {logits, logits_count}, {boxes, boxes_count}));
}

enc8_status enc8_detector_session_set_profile(enc8_detector_session* session, enc8_profile* profile) {
  ENC8_REQUIRE(check_handle("session", session));
  load<DetectorSession>(session).set_profile(reinterpret_cast<Profile*>(profile));
  return {};
}

enc8_status enc8_portable_detector_sizes(const enc8_model* model, const enc8_detector_limits* limits,
                                         const enc8_options* options, enc8_arena_sizes* sizes) {
  ENC8_REQUIRE(check_handle("model", model));
  ENC8_REQUIRE(check_limits(limits));
  ENC8_REQUIRE(check_options(options));
  ENC8_REQUIRE(check_pointer("sizes", sizes));
  return deliver(portable_detector_sizes(load<Model>(model), from_c(limits), from_c(options)), sizes);
}
