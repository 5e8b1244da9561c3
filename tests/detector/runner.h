#pragma once

#include "convert/convert.h"
#include "enc8/detector.h"
#include "support/detectors.h"
#include "support/runner.h"

namespace enc8::testing {

// A detector and a session, each in a dirty buffer of exactly its size.
struct DetectorRunner {
  struct Outputs {
    bool operator==(const Outputs& other) const {
      return same_bits(logits, other.logits) && same_bits(boxes, other.boxes);
    }

    std::vector<float> logits, boxes;
  };

  explicit DetectorRunner(std::span<const std::byte> bytes, const DetectorLimits& limits = {},
                          const Options& options = {})
      : model(value_of(Model::open(bytes))),
        weights(value_of(Detector::bytes_needed(model, options))),
        scratch(value_of(DetectorSession::bytes_needed(model, limits, options))),
        detector(value_of(Detector::prepare(model, weights_arena, options))),
        session(value_of(DetectorSession::create(detector, limits, scratch_arena, kThreadPerTask))) {}

  Outputs run(const Image& image) {
    const Config& config = model.config();
    Outputs out = {std::vector<float>(config.queries * (config.labels + 1)),
                   std::vector<float>(config.queries * 4)};
    require_ok(session.run(image, out.logits, out.boxes));
    return out;
  }

  Model model;
  Guarded<std::byte> weights, scratch;
  Arena weights_arena{weights.span()}, scratch_arena{scratch.span()};
  Detector detector;
  DetectorSession session;
};

}  // namespace enc8::testing
