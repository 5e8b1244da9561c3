#pragma once

// A rough float run that shows what each product's inputs are like, with the same bits on every machine.

#include <vector>

#include "import/float_model.h"

namespace enc8::tools {

// What a layer's products read, with a row for each token. The rows need not be finite.
struct LayerSamples {
  Matrix attention = {0, 0};  // for queries, keys and values
  Matrix out = {0, 0};
  Matrix up = {0, 0};
  Matrix down = {0, 0};
};

// One for each layer. `sequences` enter the first. They are short, so windows are ignored.
std::vector<LayerSamples> sample_layers(const FloatModel& model, const std::vector<Matrix>& sequences);

}  // namespace enc8::tools
