#pragma once

// A model's weights as the kernels want them, all inside the encoder's arena.

#include <cstddef>
#include <cstdint>

#include "enc8/model.h"
#include "kernels/kernel_set.h"
#include "memory/allotter.h"

namespace enc8::detail {

struct Linear {
  Mixing mixing;
  PackedMatrix matrix;
};

struct Layer {
  Linear key, value, query, out, up, down;
  SparseMatrix sparse_down;  // without weights unless ReLU's zeros are skipped
  const float* value_bias = nullptr;
  Norm norm1, norm2;
};

// Only the part for Config::input is filled.
struct InputStage {
  Rows<const float> positions;

  Rows<const int8_t> words;
  const float* word_scales = nullptr;
  Mixing word_rotation;  // with gains of one, since those of the words come after it
  const float* word_gains = nullptr;
  Rows<const float> types;
  Norm norm;
  int32_t padding_id = -1;

  FloatMatrix patch_projection;
  const float* class_token = nullptr;

  Linear conv1, conv2;
};

// Only the part for Config::head is filled.
struct Head {
  bool mean = false;  // of the tokens; otherwise the first
  bool normalize = false;

  FloatMatrix pooler;        // may have no weights
  bool pooler_relu = false;  // otherwise tanh
  FloatMatrix output;
  Scoring scoring = Scoring::kIdentity;
};

struct Network {
  size_t head_size() const { return config.width / config.heads; }

  Config config;
  KernelSet kernels;
  InputStage input;
  const Layer* layers = nullptr;
  Norm final_norm;
  Head head;
};

// Returns null if `memory` only counts.
const Network* lay_out_network(const Model& model, const KernelSet& kernels, bool skip_zeros,
                               Allotter& memory);

}  // namespace enc8::detail
