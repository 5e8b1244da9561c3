#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "import/weights.h"

namespace enc8::tools {

// Both are in the order of the schema's.
enum class PoolingMode { kMean, kFirstToken, kMax, kMeanSqrtLength, kWeightedMean, kLastToken, kSecondToken };
enum class HeadActivation { kTanh, kRelu, kIdentity, kGelu, kGeluTanh, kSilu, kSigmoid };

// y = normalize(norm(activation(linear(x)) + shortcut(x))), of which every part is optional.
struct HeadStep {
  std::optional<Affine> linear;
  HeadActivation activation = HeadActivation::kIdentity;
  bool residual = false;  // adds x itself, or `shortcut` of it
  std::optional<Affine> shortcut;
  std::optional<Affine> norm;
  float epsilon = 0;
  bool normalize = false;  // to unit length
};

struct FloatPrompt {
  std::string name, text;
};

// Pooling, and then steps. Config::head says what the result means, and whether there is a head at all.
struct FloatHead {
  // The length of the rows that the steps so far give, in a model of this width.
  size_t length(size_t width) const {
    size_t result = pooling.empty() ? width : pooling.size() * width;
    for (const HeadStep& step : steps) result = step.linear ? step.linear->weight.rows : result;
    return result;
  }

  std::vector<PoolingMode> pooling;  // concatenated; without any, each token is a row
  size_t prefix_tokens = 0;          // so many first tokens stay out of means and maxima
  bool skip_prompt = false;          // a prompt's tokens stay out of every mode
  std::vector<HeadStep> steps;
  std::vector<std::string> labels;
  std::vector<FloatPrompt> prompts;
  std::string default_prompt;  // a name among them, or empty
};

}  // namespace enc8::tools
