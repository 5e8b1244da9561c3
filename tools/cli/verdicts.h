#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "cli/flags.h"
#include "cli/json_list.h"
#include "engine/engine.h"

namespace enc8::tools {

// Turns a classifier's logits into what `classify` prints: a line, or an entry of a JSON list, for each
// sample.
class Verdicts {
 public:
  Verdicts(const Engine& engine, const Flags& flags) : engine_(engine), flags_(flags) {}

  // Samples come in order. Some may be left out.
  std::string format(size_t sample, std::span<const float> logits);
  // What follows the last.
  std::string ending() const;

 private:
  const Engine& engine_;
  const Flags& flags_;
  JsonList list_;
};

}  // namespace enc8::tools
