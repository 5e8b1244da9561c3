#include "heads/boxes.h"

#include <algorithm>
#include <cmath>

#include "nn/load.h"

namespace enc8::detail {
namespace {

struct Scratch {
  Scratch(const ScratchPlan& plan, size_t width)
      : first(plan.memory.padded_rows<float>(plan.rows, width)),
        second(plan.memory.padded_rows<float>(plan.rows, width)) {}

  Rows<float> first, second;  // the box's hidden layers
};

template <class Function>
void transform_rows(Rows<float> rows, size_t count, size_t length, const Function& function) {
  for (size_t i = 0; i < count; ++i) std::transform(rows[i], rows[i] + length, rows[i], function);
}

}  // namespace

BoxHeads::BoxHeads(Loader& load, const schema::Detector& from, size_t width, size_t labels)
    : classes_(load_float_matrix(load, *from.classes(), labels + 1, width, "the classes' head")) {
  load.require(from.box()->size() == box_.size(), "the box's head", "does not have three layers");
  for (flatbuffers::uoffset_t i = 0; i < box_.size() && load.status(); ++i) {
    box_[i] = load_float_matrix(load, *from.box()->Get(i), i + 1 < box_.size() ? width : kBoxValues, width,
                                "the box's head");
  }
}

void BoxHeads::plan_scratch(const ScratchPlan& plan, size_t width) {
  static_cast<void>(Scratch(plan, width));
}

void BoxHeads::apply(Rows<const float> queries, size_t count, Rows<float> logits, Rows<float> boxes,
                     Worker& worker) const {
  const RowKernels& rows = *worker.kernels.rows;
  const size_t width = classes_.inputs;
  const auto scratch = worker.scratch<Scratch>(width);
  const auto relu = [](float x) { return std::max(x, 0.0f); };
  rows.project(queries, count, classes_, logits);
  rows.project(queries, count, box_[0], scratch.first);
  transform_rows(scratch.first, count, width, relu);
  rows.project(scratch.first, count, box_[1], scratch.second);
  transform_rows(scratch.second, count, width, relu);
  rows.project(scratch.second, count, box_[2], boxes);
  for (size_t i = 0; i < count; ++i) {
    worker.expect_finite(
        i, std::isfinite(rows.magnitude(logits[i], classes_.outputs) + rows.magnitude(boxes[i], kBoxValues)));
  }
  transform_rows(boxes, count, kBoxValues, [](float x) { return 1 / (1 + std::exp(-x)); });
}

Detection to_detection(std::span<const float> logits, const float* box, size_t width, size_t height) {
  const auto best = std::max_element(logits.begin(), logits.end() - 1);
  const float top = std::max(*best, logits.back());
  float total = 0;
  for (const float logit : logits) total += std::exp(logit - top);

  const auto across = static_cast<float>(width), down = static_cast<float>(height);
  const float x = box[0], y = box[1], half_width = box[2] / 2, half_height = box[3] / 2;
  return {.label = static_cast<size_t>(best - logits.begin()),
          .score = std::exp(*best - top) / total,
          .box = {(x - half_width) * across, (y - half_height) * down, (x + half_width) * across,
                  (y + half_height) * down}};
}

}  // namespace enc8::detail
