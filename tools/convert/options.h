#pragma once

#include <cstddef>

namespace enc8::tools {

struct ConvertOptions {
  // For a ReLU model, also store the layout of each down projection that lets a run skip zeros.
  bool skip_zeros = true;
  // Of the layers' weights: 8, or 7, which is less accurate and on many CPUs faster.
  size_t bits = 8;
};

}  // namespace enc8::tools
