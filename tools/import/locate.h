#pragma once

#include <string>

#include "import/family.h"
#include "import/import.h"
#include "import/tensors.h"
#include "io/json_value.h"

namespace enc8::tools {

// Where an encoder is among a checkpoint's tensors. Prefixes are empty or end in a dot.
struct Location {
  std::string layer(size_t index) const { return stack + std::to_string(index) + "."; }
  // The module that holds the encoder's, and any head.
  std::string outer() const {
    return module.substr(0, module.size() < 2 ? 0 : module.rfind('.', module.size() - 2) + 1);
  }

  const Family* family = nullptr;
  std::string module;  // such as "bert."
  std::string stack;   // such as "bert.encoder.layer."
};

// Whether `architectures` in config.json has a class of this family.
bool names_class_of(const JsonValue& config, const Family& family);

// Throws unless the names, the config and the flags leave exactly one encoder of one family.
Location locate_encoder(const Tensors& tensors, const JsonValue& config, const ImportFlags& flags);

}  // namespace enc8::tools
