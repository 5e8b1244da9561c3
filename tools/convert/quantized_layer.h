#pragma once

// From float layers to int8 ones: which rewrites each matrix gets before it is rounded.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "convert/synthetic_run.h"
#include "convert/transforms.h"
#include "import/float_model.h"

namespace enc8::tools {

// y = scales * (weights @ hadamard(gains * x)) + bias
struct QuantizedLinear {
  size_t outputs = 0;
  size_t inputs = 0;
  std::vector<int8_t> weights;  // row-major
  std::vector<float> scales, bias;
  std::vector<float> gains;  // empty where the input is taken as it is
  HadamardTransform transform = {};
  size_t bits = 8;
  bool rectified = false;  // whether x comes straight from a ReLU
};

// These take the input as it is, with no gains.
QuantizedLinear round_weights(const FloatLinear& linear, size_t bits);
QuantizedLinear quantize_after_relu(const FloatLinear& linear, size_t bits);

// What a product's input is like, as far as the model tells without a user's data.
struct InputHints {
  Weights norm_weight = {};       // of a norm that it comes straight from
  std::vector<float> means = {};  // of each value, or empty
  Matrix samples = {0, 0};        // from a synthetic run, or none
  bool mild_outliers = false;     // a partial Hadamard transform spreads them enough
};

// Equalizes, applies the Hadamard transform, and rounds.
QuantizedLinear quantize_linear(FloatLinear linear, Feed feed, size_t bits = 8, const InputHints& hints = {});

struct QuantizedAttention {
  QuantizedLinear query, key, value, out;
  std::vector<float> value_bias;
  std::vector<float> rotary_gains;  // of the Hadamard transform that follows rotary positions
};

struct QuantizedFeedForward {
  QuantizedLinear up, down;
};

// Which of attention's products take the keys' input. Values cannot where `pos` is added to it, and queries
// cannot where they come from another sequence.
enum class Sharing { kNone, kQueries, kAll };

// What a layer's weights do not tell.
struct LayerForm {
  size_t head_size = 0;
  Activation activation = Activation::kRelu;
  Sharing sharing = Sharing::kNone;
  bool pre_norm = false;
  bool mild_outliers = false;  // as in InputHints
};

QuantizedAttention quantize_attention(const FloatAttention& attention, const LayerForm& form, size_t bits,
                                      const LayerSamples& samples);
QuantizedFeedForward quantize_feed_forward(const FloatFeedForward& feed, const LayerForm& form, size_t bits,
                                           const LayerSamples& samples);

}  // namespace enc8::tools
