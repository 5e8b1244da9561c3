#pragma once

// What the two kinds of `check` share: that of an encoder, and that of a whole detector.

#include <string>
#include <vector>

#include "cli/flags.h"
#include "import/float_model.h"
#include "reference/accuracy.h"

namespace enc8::tools {

// Where neither side is quantized, the two agree far more closely, and a smaller mistake shows.
inline constexpr double kFloatMarginDb = 20;
// A logit's error counts the same near zero as near this.
inline constexpr double kLeastLogit = 1;

inline constexpr const char* kOtherWeights = "The model may come from other weights or settings";

// One line of the report.
struct Comparison {
  std::string name;
  double floor_db;
  const char* likely_cause;
  AccuracyMeter meter;
};

// The meter of the comparison of this name. The first call for a name adds it.
AccuracyMeter& meter_of(std::vector<Comparison>& comparisons, Comparison comparison);

// The checkpoint, which must be of the model's shape. Where it is silent on a setting, the model file knows.
FloatModel import_like(const Model& model, const Flags& flags);

// The logits and boxes for each of the images, against FP32's or the user's.
std::vector<Comparison> compare_detector(const Flags& flags);

}  // namespace enc8::tools
