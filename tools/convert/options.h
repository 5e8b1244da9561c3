#pragma once

namespace enc8::tools {

struct ConvertOptions {
  // For a ReLU model, also store the layout of each down projection that lets a run skip zeros.
  bool skip_zeros = true;
};

}  // namespace enc8::tools
