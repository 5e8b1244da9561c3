#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "import/weights.h"

namespace enc8::tools {

enum class PoolingMode { kMean, kFirstToken };

struct PoolingHead {
  PoolingMode mode = PoolingMode::kMean;
  bool normalize = false;
};

enum class PoolerActivation { kTanh, kRelu };

// output(activation(pooler(first token))), or output(first token) without a pooler.
struct ClassifierHead {
  std::optional<Affine> pooler;
  PoolerActivation pooler_activation = PoolerActivation::kTanh;
  Affine output;
  std::vector<std::string> labels;
};

// The alternatives are in the order of HeadKind.
using FloatHead = std::variant<std::monostate, PoolingHead, ClassifierHead>;

}  // namespace enc8::tools
