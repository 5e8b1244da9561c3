#pragma once

// The tiny detectors of tests/scripts/make_detectors.py, with what PyTorch gives for them.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "enc8/detector.h"
#include "import/import.h"

namespace enc8::testing {

inline const std::vector<std::string> kDetectors = {"bottleneck", "table", "timm-dc5", "original",
                                                    "original-dc5"};

// RGB, with no bytes between the rows.
struct Pixels {
  Image image() const { return {rgb, width, height}; }

  std::vector<uint8_t> rgb;
  size_t width = 0;
  size_t height = 0;
};

struct DetectorCase {
  std::string name;
  Pixels photo;
  Pixels resized;  // by Pillow
  // A row for each cell of the grid: the encoder's input and its output.
  std::vector<float> projected, encoded;
  std::vector<float> logits, boxes;
  // One for each query, best first. Their boxes are not clipped to the photo.
  std::vector<Detection> objects;
};

// A folder, or a file of the original's format.
std::filesystem::path detector_checkpoint(const std::string& name);
tools::ImportFlags detector_flags(const std::string& name);
tools::FloatModel import_detector(const std::string& name);
std::vector<DetectorCase> detector_cases(const std::string& name);

}  // namespace enc8::testing
