#pragma once

// Rewrites of FP32 weights that leave the function unchanged and make it quantize better. They use only
// +, -, *, / and sqrt, which IEEE 754 fixes to the bit, so every machine writes the same file.

#include <cstddef>
#include <initializer_list>
#include <span>
#include <vector>

#include "import/weights.h"

namespace enc8::tools {

// 128, or the largest power of two that divides `length`.
size_t hadamard_block_for(size_t length);

// The unnormalized Walsh-Hadamard transform of each `block` values, or schema::Linear's partial one.
struct HadamardTransform {
  // How many values each result mixes. Transforming twice multiplies by this.
  size_t mixed() const { return partial ? block / 4 : block; }

  size_t block = 1;
  bool partial = false;
};

void hadamard(std::span<float> values, HadamardTransform transform);

// A fixed, irregular sequence of 1 and -1. Without it, a Hadamard transform would gather a row's mean into
// one value, and a second transform would undo the first.
float scrambling_sign(size_t index);

// What a product reads. In the residual stream, a few channels are huge and their weights are small.
enum class Feed { kResidualStream, kOther };

// One of the matrices that read an input, and how much say it has in that input's gains.
struct Reader {
  Matrix* weights = nullptr;
  double say = 1;
};

// Multiplies each column by its factor.
void scale_columns(Matrix& matrix, std::span<const float> factors);

// Divides each column by its norm over the median norm, or outside the residual stream by the square root of
// that, within 1/16 to 16. Returns the divisors, by which the input must be multiplied. The norms of several
// matrices are averaged as square roots: a plain mean lets the largest decide, which costs up to 1 dB.
std::vector<float> equalize(std::initializer_list<Reader> readers, Feed feed);

// For values that are rounded on their way into a norm, whose weight multiplies each channel's noise: the
// square root of that weight over its median, within 1/4 to 4.
std::vector<float> factors_before_norm(std::vector<float> norm_weight);

// For the residual stream as a norm has just left it, whose weight then tells which channels are large. With
// these factors, each gain becomes (gain / excess)^(3/4), where the excess is that of the norm's weight over
// its median, from 1 to 16.
std::vector<float> factors_after_norm(std::span<const float> gains, std::vector<float> norm_weight);

// Gives each row, after the gains, a norm of 1, since each has a scale of its own in a run. Those that cannot
// have it become zeros.
Matrix normalized(Matrix samples, std::span<const float> gains);

// Further factors for an input that already has `factors`, given its normalized samples. The readers' weights
// are yet to be divided by either. A product's noise goes with its input's power times its weights', which is
// least when each channel has the same share in both. The gains so far assume that it has, and that
// assumption counts `doubt` times as much as the samples do.
std::vector<float> factors_for_samples(std::initializer_list<Reader> readers, std::span<const float> factors,
                                       const Matrix& samples, double doubt);

struct FloatLinear {
  // All zeros.
  FloatLinear(size_t outputs, size_t inputs) : weights(outputs, inputs), bias(outputs) {}
  explicit FloatLinear(const Affine& source)
      : weights(source.weight.read()), bias(source.bias.read().values) {}

  void scale_output(size_t output, float factor);

  Matrix weights;
  std::vector<float> bias;
};

// Scales queries to give base-2 scores, balances them against keys channel by channel, and gives both
// a Hadamard transform within each head. Drops the keys' bias, which softmax ignores.
void fold_scores(FloatLinear& query, FloatLinear& key, size_t head_size);

// The same where rotary positions come between. The keys' bias then counts, and the two channels that turn
// together must be balanced alike. The transform has to follow the turning, so it is left to the run: this
// returns its gains.
std::vector<float> fold_rotary_scores(FloatLinear& query, FloatLinear& key, size_t head_size);

// Gives values a Hadamard transform within each head, and `out` the inverse. Samples of its input follow.
void fold_values(FloatLinear& value, FloatLinear& out, Matrix& samples, size_t head_size);

}  // namespace enc8::tools
