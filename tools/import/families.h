#pragma once

// Everything that differs between the architectures that enc8 converts. Names and keys may list alternatives,
// separated by '|'.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "enc8/model.h"
#include "import/float_model.h"

namespace enc8::tools {

// A layer's modules. One name for query, key and value means PyTorch's fused projection.
struct LayerNames {
  std::string_view query, key, value, out, up, down, norm1, norm2;
};

// In config.json.
struct ConfigKeys {
  std::string_view width, hidden, layers, heads, activation, epsilon;
};

// The classification head of one architecture.
struct ClassifierNames {
  std::string_view architecture;  // how its name ends
  std::string_view pooler;        // starts with '.' if it is inside the encoder's module
  PoolerActivation activation;
  std::string_view output;
};

struct Family {  // NOLINT(clang-analyzer-optin.performance.Padding): in reading order, and there are few
  std::string_view name;
  std::string_view model_types;  // in config.json
  InputKind input;
  std::string_view stack;  // the list of layers, in the encoder's module
  LayerNames layer;
  std::string_view final_norm;  // a pre-norm family must have it
  ConfigKeys keys;
  bool pre_norm;   // for a checkpoint with a config.json
  double epsilon;  // where no key gives it
  bool token_types = false;
  bool positions_follow_padding_id = false;
  ClassifierNames classifier = {};
};

std::span<const Family> families();

std::vector<std::string> alternatives(std::string_view names);

}  // namespace enc8::tools
