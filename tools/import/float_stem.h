#pragma once

#include <optional>
#include <variant>

#include "import/weights.h"

namespace enc8::tools {

// norm(word + position + type)
struct TokenStem {
  Weights words;
  Weights positions, types;  // no rows if the model has none
  Affine norm;               // need not be present
  // If not negative, RoBERTa's positions: this id has this position, and other tokens count on from it.
  int position_padding_id = -1;
  bool sinusoid = false;  // in place of `positions`
};

// The prefix tokens, then each patch projected; plus positions; then any norm.
struct PatchStem {
  Affine projection;
  Weights prefix_tokens;  // class, distillation and register tokens; there may be none
  Weights positions;      // of both
  std::optional<Affine> norm;
};

// Two convolutions over time, plus positions.
struct MelStem {
  Affine conv1, conv2;  // inputs ordered channel, tap
  Weights positions;
};

// The class token, then each token's features projected; plus positions. Each part is optional.
struct FeatureStem {
  std::optional<Affine> projection;
  Weights class_token;
  Weights positions;
  bool sinusoid = false;  // in place of `positions`
  bool positions_skip_class_token = false;
};

// A model that takes features as they are has no stem.
using FloatStem = std::variant<std::monostate, TokenStem, PatchStem, MelStem, FeatureStem>;

}  // namespace enc8::tools
