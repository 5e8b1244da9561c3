#pragma once

// DETR in plain FP32, from pixels to logits and boxes. It shares no arithmetic with the library.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "import/float_model.h"

namespace enc8::tools {

struct ReferenceDetection {
  size_t grid_width = 0;
  size_t grid_height = 0;
  // Config::width values for each cell of the grid, row by row: the encoder's inputs, and its output.
  std::vector<float> projected, positions, encoded;
  // As DetectorSession::run writes them.
  std::vector<float> logits, boxes;
};

// `rgb` is a photo that is already resized, with no bytes between its rows. Throws Error if the model is no
// detector, or if the grid is larger than its tables of learned positions.
ReferenceDetection run_reference_detector(const FloatModel& model, std::span<const uint8_t> rgb, size_t width,
                                          size_t height);

}  // namespace enc8::tools
