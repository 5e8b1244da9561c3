#include "reference/head.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reference/arithmetic.h"

namespace enc8::tools {
namespace {

// Every mode but the maximum is a weighted sum. This gives the weight of each row of the states.
Matrix shares_of(PoolingMode mode, const FloatHead& head, size_t rows, const std::vector<size_t>& tokens,
                 size_t prompt) {
  const size_t last = tokens.size() - 1, skipped = head.skip_prompt ? prompt : 0;
  Matrix shares(1, rows);
  const auto pick = [&](size_t token) {
    shares.values[tokens[std::min(token, last)]] = 1;
    return shares;
  };
  if (mode == PoolingMode::kFirstToken) return pick(skipped);
  if (mode == PoolingMode::kSecondToken) return pick(std::min(skipped, last) + 1);
  if (mode == PoolingMode::kLastToken) return pick(last);

  for (size_t i = std::min(std::max(skipped, head.prefix_tokens), last); i <= last; ++i)
    shares.values[tokens[i]] =
        mode == PoolingMode::kWeightedMean ? static_cast<float>(tokens[i] - tokens[0] + 1) : 1;
  const float total = std::accumulate(shares.values.begin(), shares.values.end(), 0.0f);
  for (float& share : shares.values) share /= mode == PoolingMode::kMeanSqrtLength ? std::sqrt(total) : total;
  return shares;
}

Matrix maximum(const Matrix& shares, const Matrix& states) {
  Matrix result(1, states.columns);
  std::ranges::fill(result.values, -INFINITY);
  for (size_t row = 0; row < states.rows; ++row) {
    for (size_t i = 0; i < states.columns && shares.values[row] != 0; ++i)
      result.values[i] = std::max(result.values[i], states.row(row)[i]);
  }
  return result;
}

// Of no tokens, it pools zeros.
Matrix pooled(const FloatHead& head, const Matrix& states, const std::vector<size_t>& tokens, size_t prompt) {
  Matrix result(1, head.pooling.size() * states.columns);
  for (size_t i = 0; i < head.pooling.size() && !tokens.empty(); ++i) {
    const Matrix shares = shares_of(head.pooling[i], head, states.rows, tokens, prompt);
    const Matrix part =
        head.pooling[i] == PoolingMode::kMax ? maximum(shares, states) : product(shares, states);
    std::ranges::copy(part.values, &result.values[i * states.columns]);
  }
  return result;
}

Matrix head_activated(Matrix x, HeadActivation activation) {
  if (activation == HeadActivation::kRelu) return activated(x, Activation::kRelu);
  if (activation == HeadActivation::kGelu) return activated(x, Activation::kGelu);
  if (activation == HeadActivation::kGeluTanh) return activated(x, Activation::kGeluTanh);
  for (float& v : x.values) {
    if (activation == HeadActivation::kTanh) v = std::tanh(v);
    if (activation == HeadActivation::kSilu) v = v / (1 + std::exp(-v));
    if (activation == HeadActivation::kSigmoid) v = 1 / (1 + std::exp(-v));
  }
  return x;
}

Matrix normalized(Matrix x) {
  for (size_t index = 0; index < x.rows; ++index) {
    const std::span<float> row = x.row(index);
    // The floor is that of torch.nn.functional.normalize.
    const float length =
        std::max(std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0f)), 1e-12f);
    for (float& value : row) value /= length;
  }
  return x;
}

Matrix run_step(const HeadStep& step, const Matrix& x) {
  Matrix y = head_activated(step.linear ? linear(x, *step.linear) : x, step.activation);
  if (step.residual) y = y + (step.shortcut ? linear(x, *step.shortcut) : x);
  if (step.norm) y = layer_norm(y, *step.norm, step.epsilon);
  return step.normalize ? normalized(y) : y;
}

}  // namespace

Matrix run_head(const FloatModel& model, const Matrix& states, const std::vector<size_t>& tokens,
                size_t prompt) {
  const FloatHead& head = model.head;
  const size_t outputs = model.config.head_outputs();
  if (outputs == 0) return {1, 0};
  const bool pools = !head.pooling.empty();
  Matrix x = pools ? pooled(head, states, tokens, prompt) : states;
  for (const HeadStep& step : head.steps) x = run_step(step, x);

  Matrix result(x.rows, outputs);
  for (const size_t row : pools ? std::vector<size_t>{0} : tokens)
    std::ranges::copy(x.row(row).first(outputs), result.row(row).begin());
  return result;
}

}  // namespace enc8::tools
