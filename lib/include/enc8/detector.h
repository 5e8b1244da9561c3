#pragma once

// DETR, from a photo to boxes. A Detector and a DetectorSession have the life cycle of an Encoder and a
// Session.

#include <cstddef>
#include <span>

#include "enc8/arena.h"
#include "enc8/encoder.h"
#include "enc8/image.h"
#include "enc8/model.h"
#include "enc8/status.h"

namespace enc8 {

namespace detail {
struct DetectorNetwork;
struct DetectorWorkspace;
}  // namespace detail

// In the photo's pixels, from its top left corner.
struct Box {
  float x0 = 0, y0 = 0, x1 = 0, y1 = 0;
};

struct Detection {
  size_t label = 0;  // Model::label gives its name
  float score = 0;   // a probability
  Box box = {};      // as the model gives it, so it may reach a little past the photo's edges
};

// The photos that a session must take. Each is resized before anything else, so its shape decides the memory
// that it needs, and its resolution does not.
struct DetectorLimits {
  static constexpr size_t kMaxSize = 4096;

  // A camera's frame. The session then takes photos of that shape or squarer, upright or on their side. With
  // both 0, it takes every photo.
  size_t width = 0;
  size_t height = 0;
  // The photo's shorter side after resizing; the cap on the longer side scales with it. Less is faster, and
  // finds fewer small objects. 0 means Config::shortest_side.
  size_t size = 0;
  size_t threads = 1;
};

// A detector's weights. Immutable: any number of sessions and threads may share it. This is a handle, valid
// as long as the arena's buffer is, and with Options::in_place the model's bytes.
class Detector {
 public:
  // Exactly what `prepare` takes from its arena on this CPU.
  static Result<size_t> bytes_needed(const Model& model, const Options& options = {});

  // Fails with Code::kUnsupported unless Config::head is HeadKind::kDetector.
  static Result<Detector> prepare(const Model& model, Arena& arena, const Options& options = {});

  const Config& config() const;
  Isa isa() const;

 private:
  friend class DetectorSession;
  explicit Detector(const detail::DetectorNetwork* network) : network_(network) {}

  const detail::DetectorNetwork* network_;
};

// Scratch memory for one photo at a time. This is a handle, valid as long as its arena's buffer and its
// detector are. No call allocates, and a failed one leaves the session usable.
class DetectorSession {
 public:
  // Exactly what `create` takes from its arena on this CPU, for a detector prepared with `options`.
  static Result<size_t> bytes_needed(const Model& model, const DetectorLimits& limits,
                                     const Options& options = {});

  // More than one thread needs an executor, which must outlive the session.
  static Result<DetectorSession> create(const Detector& detector, const DetectorLimits& limits, Arena& arena,
                                        Executor executor = {});

  // The objects that score above `threshold`, best first: at most Config::queries. They lie in the session's
  // memory until its next call.
  Result<std::span<const Detection>> detect(const Image& image, float threshold = 0.5f);

  // The model's own outputs, for each of Config::queries: Config::labels + 1 logits, of which the last is "no
  // object"; and a box's centre x, centre y, width and height, as fractions of the photo.
  Status run(const Image& image, std::span<float> logits, std::span<float> boxes);

  // Later calls add their times to `profile`, until it is set to null.
  void set_profile(Profile* profile);

 private:
  explicit DetectorSession(detail::DetectorWorkspace* workspace) : workspace_(workspace) {}

  detail::DetectorWorkspace* workspace_;
};

// Sizes that suffice on every supported CPU, whichever ISA `options` names.
Result<ArenaSizes> portable_detector_sizes(const Model& model, const DetectorLimits& limits,
                                           const Options& options = {});

}  // namespace enc8
