#pragma once

#include <cstddef>

#include "import/float_detector.h"

namespace enc8::tools {

struct FeatureMap {
  FeatureMap(size_t rows, size_t columns, size_t channels)
      : height(rows), width(columns), cells(rows * columns, channels) {}

  size_t height;
  size_t width;
  Matrix cells;  // row by row, each with its channels
};

// From a normalized photo to the last block's output.
FeatureMap run_resnet(const FeatureMap& photo, const FloatDetector& detector);

}  // namespace enc8::tools
