#pragma once

// What a user says about a run, on the command line or in Python. An empty path is a file left out.

#include <cstddef>
#include <filesystem>
#include <string>

#include "enc8/encoder.h"

namespace enc8::tools {

using Path = std::filesystem::path;

struct EngineFlags {
  Path model;
  Options options;
  size_t threads = 1;
  size_t size = 0;  // for a detector; 0 leaves it to the model
};

struct ArrayFlags {
  Path input, pos, key_padding_mask, src_mask, attention_mask, token_types;
  std::string sine_pos;  // "HxW", "1d-input", "1d-layers" or the ambiguous "1d"
  Layout layout = Layout::kDefault;
  bool causal = false;
  bool skip_padded_rows = false;
};

}  // namespace enc8::tools
