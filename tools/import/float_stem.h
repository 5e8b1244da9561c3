#pragma once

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
};

// The class token, then each patch projected, plus positions.
struct PatchStem {
  Affine projection;
  Weights class_token, positions;
};

// Two convolutions over time, plus positions.
struct MelStem {
  Affine conv1, conv2;  // inputs ordered channel, tap
  Weights positions;
};

// The alternatives are in the order of InputKind. A model of features has no stem.
using FloatStem = std::variant<std::monostate, TokenStem, PatchStem, MelStem>;

}  // namespace enc8::tools
