#include "heads/step.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace enc8::detail {
namespace {

void activate(schema::HeadActivation activation, std::span<float> padded, const RowKernels& rows) {
  using Kind = schema::HeadActivation;
  if (activation == Kind::Identity) return;
  if (activation == Kind::Gelu || activation == Kind::GeluTanh) {
    return rows.gelu(activation == Kind::Gelu ? Gelu::kErf : Gelu::kTanh, padded.size(), padded.data());
  }
  if (activation == Kind::Silu) return rows.silu(padded.size(), padded.data());
  for (float& x : padded) {
    switch (activation) {
      case Kind::Tanh: x = std::tanh(x); break;
      case Kind::Relu: x = std::max(x, 0.0f); break;
      default: x = 1 / (1 + std::exp(-x));  // the sigmoid
    }
  }
}

void scale_to_unit_length(std::span<float> row) {
  constexpr double kLeastLength = 1e-12;  // as in torch.nn.functional.normalize
  double squares = 0;
  for (const double value : row) squares += value * value;
  const auto factor = static_cast<float>(1 / std::max(std::sqrt(squares), kLeastLength));
  for (float& value : row) value *= factor;
}

}  // namespace

bool HeadStep::apply(Rows<const float> x, size_t count, Rows<float> y, Rows<float> spare,
                     const RowKernels& rows) const {
  if (linear) rows.project(x, count, *linear, y);
  if (shortcut) rows.project(x, count, *shortcut, spare);
  bool finite = true;
  for (size_t i = 0; i < count; ++i) {
    if (!linear) std::copy_n(x[i], outputs, y[i]);
    activate(activation, {y[i], outputs}, rows);
    if (residual) rows.add(y[i], shortcut ? spare[i] : x[i], outputs, y[i]);
    if (norm) finite &= rows.normalize(y[i], nullptr, *norm, outputs, y[i]);
    if (normalize) scale_to_unit_length({y[i], outputs});
  }
  return finite;
}

}  // namespace enc8::detail
