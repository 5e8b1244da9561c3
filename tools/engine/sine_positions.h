#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "enc8/encoder.h"

namespace enc8::tools {

// What --sine-pos asks for.
class SinePositions {
 public:
  // For samples of `tokens` features in `layout`. Refuses a kind that the model or that length contradicts.
  SinePositions(const std::string& spelling, const Config& config, size_t tokens, Layout layout);

  // Gives a batch its positions: as `inputs.pos`, valid until the next call, or by adding them to `features`,
  // which `inputs.src` views. Messages count samples from `first_sample`.
  void apply(Inputs& inputs, std::span<float> features, size_t first_sample);

 private:
  enum class Kind { kGrid, kAddedToInput, kInEveryLayer };

  void check_grid_against(const Inputs& inputs, size_t batch, size_t first_sample) const;

  std::string spelling_;
  Kind kind_ = Kind::kGrid;
  size_t tokens_, channels_;
  size_t grid_height_ = 0, grid_width_ = 0;
  std::vector<float> values_;
};

}  // namespace enc8::tools
