#include "reference/head.h"

#include <algorithm>
#include <cmath>

#include "reference/arithmetic.h"

namespace enc8::tools {
namespace {

// A head sees the rows of a sample's tokens, without the padding. Of no rows, it pools zeros.
Matrix pooled(const Matrix& tokens, PoolingMode mode) {
  const size_t count = mode == PoolingMode::kMean ? tokens.rows : std::min<size_t>(tokens.rows, 1);
  Matrix shares(1, count);
  for (float& share : shares.values) share = 1 / static_cast<float>(count);
  return product(shares, tokens);
}

Matrix apply_head(const Matrix&, std::monostate) { return {1, 0}; }

Matrix apply_head(const Matrix& tokens, const PoolingHead& head) {
  Matrix embedding = pooled(tokens, head.mode);
  if (!head.normalize) return embedding;
  // The floor is that of torch.nn.functional.normalize.
  const float length = std::max(std::sqrt(product(embedding, transposed(embedding)).values[0]), 1e-12f);
  for (float& value : embedding.values) value /= length;
  return embedding;
}

Matrix apply_head(const Matrix& tokens, const ClassifierHead& head) {
  Matrix x = pooled(tokens, PoolingMode::kFirstToken);
  if (head.pooler) {
    x = linear(x, *head.pooler);
    for (float& value : x.values)
      value = head.pooler_activation == PoolerActivation::kRelu ? std::max(value, 0.0f) : std::tanh(value);
  }
  return linear(x, head.output);
}

}  // namespace

Matrix run_head(const FloatModel& model, const Matrix& tokens) {
  return std::visit([&](const auto& head) { return apply_head(tokens, head); }, model.head);
}

}  // namespace enc8::tools
