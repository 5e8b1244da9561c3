#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "enc8/encoder.h"

namespace enc8::tools {

// Empty if --sine-pos may be spelled so.
std::string sine_spelling_fault(const std::string& spelling);

// What --sine-pos asks for.
class SinePositions {
 public:
  // For samples of `tokens` features in `layout`. Refuses a kind that the model or that length contradicts.
  SinePositions(const std::string& spelling, const Config& config, size_t tokens, Layout layout);

  // Gives a batch its positions: as `inputs.pos`, or in a new `inputs.src`, valid until the next call.
  // Messages count samples from `first_sample`.
  void apply(Inputs& inputs, size_t first_sample);

 private:
  enum class Kind { kGrid, kAddedToInput, kInEveryLayer };

  void check_grid_against(const Inputs& inputs, size_t batch, size_t first_sample) const;

  std::string spelling_;
  Kind kind_ = Kind::kGrid;
  size_t tokens_, channels_;
  size_t grid_height_ = 0, grid_width_ = 0;
  std::vector<float> values_, sums_;
};

}  // namespace enc8::tools
