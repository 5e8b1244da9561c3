#pragma once

// DETR's two heads, in float: for each query, the logits of its classes and a box.

#include <array>
#include <cstddef>
#include <span>

#include "enc8/detector.h"
#include "format/loader.h"
#include "nn/worker.h"

namespace enc8::detail {

class BoxHeads {
 public:
  static constexpr size_t kBoxValues = 4;  // centre x, centre y, width and height, as fractions of the photo

  BoxHeads() = default;
  BoxHeads(Loader& load, const schema::Detector& from, size_t width, size_t labels);

  // Makes the requests that `apply` will make of its worker.
  static void plan_scratch(const ScratchPlan& plan, size_t width);

  // For at most a tile of queries. Marks an overflow.
  void apply(Rows<const float> queries, size_t count, Rows<float> logits, Rows<float> boxes,
             Worker& worker) const;

 private:
  FloatMatrix classes_;
  std::array<FloatMatrix, 3> box_;
};

// One query's answer, in a photo of this size. The last of `logits` is for "no object".
Detection to_detection(std::span<const float> logits, const float* box, size_t width, size_t height);

}  // namespace enc8::detail
