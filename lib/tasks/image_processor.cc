#include "base/fail.h"
#include "enc8/image.h"
#include "format/preparation.h"
#include "platform/float_mode.h"
#include "tasks/arenas.h"

namespace enc8 {

using namespace detail;

namespace {

Result<const Preparer*> plan_preparer(const Model& model, MemoryPlan& plan) {
  if (const std::optional<Preparation> steps = stored_preparation(model))
    return plan.object(Preparer(plan, *steps));
  if (model.config().head == HeadKind::kDetector) {
    return fail(Code::kUnsupported,
                "a detector prepares its own images: give them to DetectorSession::detect");
  }
  if (model.config().input != InputKind::kPixels)
    return fail(Code::kUnsupported, "this model does not take images");
  return fail(Code::kUnsupported,
              "this model file does not say how to prepare an image: convert its checkpoint again, with a "
              "preprocessor_config.json beside it");
}

}  // namespace

Result<size_t> ImageProcessor::bytes_needed(const Model& model) {
  MemoryPlan counter;
  ENC8_TRY(plan_preparer(model, counter).status());
  return counter.bytes_needed();
}

Result<ImageProcessor> ImageProcessor::create(const Model& model, Arena& arena) {
  const DefaultFloatMode float_mode;
  Result<MemoryPlan> memory = take_counted(arena, bytes_needed(model), "the image processor");
  ENC8_TRY(memory.status());
  return ImageProcessor(*plan_preparer(model, *memory));
}

Status ImageProcessor::prepare(const Image& image, std::span<float> pixels) {
  const DefaultFloatMode float_mode;
  return preparer_->prepare(image, pixels);
}

}  // namespace enc8
