#pragma once

#include <string>

#include "import/config_file.h"
#include "import/families.h"
#include "import/import.h"
#include "import/tensors.h"

namespace enc8::tools {

// Where an encoder is among a checkpoint's tensors. Prefixes are empty or end in a dot.
struct Location {
  std::string layer(size_t index) const { return stack + std::to_string(index) + "."; }

  const Family* family = nullptr;
  std::string module;  // such as "bert."
  std::string stack;   // such as "bert.encoder.layer."
};

// Throws unless the names, the config and the flags leave exactly one encoder of one family.
Location locate_encoder(const Tensors& tensors, const ConfigFile& config, const ImportFlags& flags);

}  // namespace enc8::tools
