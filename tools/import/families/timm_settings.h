#pragma once

// What the weights of timm's VisionTransformer cannot tell. timm builds it from the name of an architecture,
// whose arguments `model_args` in config.json overrule.

#include <string>

#include "import/reading.h"

namespace enc8::tools {

struct TimmSettings {
  explicit TimmSettings(const Reading& reading);

  // Whether the architecture is known, and is one of these.
  bool is(std::string_view patterns) const { return matches(architecture, patterns); }

  // What the architecture has at this width, or 0 if that is not known.
  size_t heads(size_t width) const;
  std::string activation() const;

  std::string architecture;  // empty for a bare state dict
  JsonValue arguments;       // model_args
  JsonValue pretrained;      // pretrained_cfg
};

}  // namespace enc8::tools
