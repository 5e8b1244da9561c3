// check, for a whole detector.

#include <optional>

#include "cli/comparisons.h"
#include "engine/engine.h"
#include "image/resize.h"
#include "io/npy.h"
#include "picture/picture.h"
#include "picture/planned.h"
#include "reference/detector.h"

namespace enc8::tools {
namespace {

constexpr size_t kBoxValues = 4;
constexpr const char* kOtherImages =
    "The settings, images or --size may not be those that gave the expected output";

// The reference starts from the resized photo, whose bytes are Pillow's.
ReferenceDetection run_fp32(const FloatModel& source, const Image& photo, size_t size) {
  const detail::ImageSize to = detail::PhotoSides(source.config, size).fit({photo.width, photo.height});
  Picture resized({to.height, to.width});
  Planned<detail::Resizer>(to.width)->resize(photo, to, detail::Filter::kBilinear, 0, to.height,
                                             {resized.values.data(), Picture::kChannels * to.width});
  return run_reference_detector(source, resized.values, to.width, to.height);
}

}  // namespace

std::vector<Comparison> compare_detector(const Flags& flags) {
  DetectorEngine engine(flags.engine);
  const Config& config = engine.config();
  const size_t classes = config.labels + 1;
  std::optional<NpyArray> expected;
  if (!flags.expected.empty()) {
    expected = NpyArray::read(flags.expected);
    if (const std::vector shape = {flags.images.size(), config.queries, classes};
        expected->shape() != shape) {
      throw Error(expected->name(), " has shape ", shape_text(expected->shape()), "; expected the logits, ",
                  shape_text(shape));
    }
  }
  std::optional<FloatModel> source;
  if (!flags.checkpoint.empty()) {
    source = import_like(engine.model(), flags);
    const auto sizes = [](const Config& c) { return std::tuple(c.head, c.labels, c.queries); };
    if (sizes(config) != sizes(source->config)) {
      throw Error(
          "the model was not converted from this checkpoint: it has no detector of the same classes and "
          "queries");
    }
  }

  std::vector<Comparison> comparisons;
  const auto logits_meter = [&](const char* name, double floor_db, const char* cause) -> AccuracyMeter& {
    return meter_of(comparisons, {name, floor_db, cause, AccuracyMeter(classes, kLeastLogit)});
  };
  std::vector<float> logits(config.queries * classes), boxes(config.queries * kBoxValues);
  for (size_t i = 0; i < flags.images.size(); ++i) {
    const Path& photo = flags.images[i];
    const Picture picture = read_picture(photo);
    require_of(photo, engine.session_for(photo, picture.image()).run(picture.image(), logits, boxes));
    std::optional<ReferenceDetection> reference;
    if (source) {
      reference = run_fp32(*source, picture.image(), flags.engine.size);
      logits_meter("logits", flags.floor_db, kOtherWeights).add(logits, reference->logits);
      meter_of(comparisons, {"boxes", flags.floor_db, kOtherWeights, AccuracyMeter(kBoxValues)})
          .add(boxes, reference->boxes);
    }
    if (expected) {
      const std::vector<float> wanted = expected->floats(Slice{0, i, 1});
      logits_meter("expected", flags.floor_db, kOtherImages).add(logits, wanted);
      if (reference)
        logits_meter("FP32 expected", flags.floor_db + kFloatMarginDb, kOtherImages)
            .add(reference->logits, wanted);
    }
  }
  return comparisons;
}

}  // namespace enc8::tools
