#include <cmath>

#include "io/scratch.h"
#include "reference/detector.h"
#include "support/detectors.h"

namespace enc8::testing {
namespace {

float largest_difference(const std::vector<float>& a, const std::vector<float>& b) {
  REQUIRE(a.size() == b.size());
  float largest = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const float difference = std::abs(a[i] - b[i]);
    if (std::isnan(difference)) return difference;
    largest = std::max(largest, difference);
  }
  return largest;
}

TEST_CASE("The reference detector agrees with PyTorch") {
  for (const std::string& name : kDetectors) {
    const tools::FloatModel model = import_detector(name);
    for (const DetectorCase& expected : detector_cases(name)) {
      CAPTURE(name, expected.name);
      const Pixels& pixels = expected.resized;
      const auto found = tools::run_reference_detector(model, pixels.rgb, pixels.width, pixels.height);
      CHECK(largest_difference(found.projected, expected.projected) < 1e-4f);
      CHECK(largest_difference(found.encoded, expected.encoded) < 1e-4f);
      CHECK(largest_difference(found.logits, expected.logits) < 1e-4f);
      CHECK(largest_difference(found.boxes, expected.boxes) < 1e-5f);
    }
  }
}

TEST_CASE("The reference detector takes one pixel, and no grid beyond its learned positions") {
  const tools::FloatModel model = import_detector("table");
  const auto strip = [&](size_t width) {
    return tools::run_reference_detector(model, std::vector<uint8_t>(3 * width, 100), width, 1);
  };
  CHECK(strip(1).projected.size() == model.config.width);
  CHECK(strip(1600).grid_width == 50);
  CHECK_REFUSED(strip(1601), "grid of 51 x 1 cells");
}

}  // namespace
}  // namespace enc8::testing
