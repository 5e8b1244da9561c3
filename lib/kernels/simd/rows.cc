#include "kernels/rows.h"

#include <algorithm>
#include <cmath>

#include "kernels/simd/hadamard.h"
#include "kernels/simd/quantize.h"
#include "kernels/simd/vectors.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

void add(const float* a, const float* b, size_t length, float* out) {
  along(length,
        [=](size_t i, auto lanes) HWY_ATTR { lanes.store(lanes.load(a + i) + lanes.load(b + i), out + i); });
}

void multiply(const float* a, const float* b, size_t length, float* out) {
  along(length,
        [=](size_t i, auto lanes) HWY_ATTR { lanes.store(lanes.load(a + i) * lanes.load(b + i), out + i); });
}

// The variance is taken around the mean, in a pass of its own, so that a large mean costs no precision.
bool normalize(const float* x, const float* addend, const Norm& norm, size_t length, float* out) {
  const float share = 1 / static_cast<float>(length);
  Floats sum = splat(0);
  along(length, [&](size_t i, auto lanes) HWY_ATTR {
    const Floats v = addend ? lanes.load(x + i) + lanes.load(addend + i) : lanes.load(x + i);
    lanes.store(v, out + i);
    sum += v;
  });
  const Floats mean = hn::SumOfLanes(kF32, sum) * splat(share);

  Floats squares = splat(0);
  along(length, [&](size_t i, auto lanes) HWY_ATTR {
    const Floats deviation = lanes.zero_rest(lanes.load(out + i) - mean);
    squares += deviation * deviation;
  });
  const float variance = hn::ReduceSum(kF32, squares) * share;

  const Floats factor = splat(1 / std::sqrt(variance + norm.epsilon));
  along(length, [=, weight = norm.weight, bias = norm.bias](size_t i, auto lanes) HWY_ATTR {
    const Floats standard = (lanes.load(out + i) - mean) * factor;
    lanes.store(hn::MulAdd(standard, lanes.load(weight + i), lanes.load(bias + i)), out + i);
  });
  return std::isfinite(variance);
}

// Four vectors at a time, because each is one long chain of dependent steps.
void gelu(const GeluTail& tail, size_t length, float* x) {
  const GeluTail coefficients = tail;  // a copy that the stores cannot alias stays in registers
  for (size_t i = 0; i < length; i += 4 * kLanes) {
    Floats distances[4], logarithms[4];
    ENC8_UNROLL
    for (size_t j = 0; j < 4; ++j) {
      distances[j] = hn::Min(hn::Abs(load(x + i + j * kLanes)), splat(6));
      logarithms[j] = polynomial(distances[j], coefficients);
    }
    ENC8_UNROLL
    for (size_t j = 0; j < 4; ++j) {
      const Floats positive = hn::Max(load(x + i + j * kLanes), splat(0));
      store(hn::NegMulAdd(distances[j], exp2(logarithms[j]), positive), x + i + j * kLanes);
    }
  }
}

void project(Rows<const float> x, size_t rows, const FloatMatrix& matrix, Rows<float> out) {
  constexpr size_t kTileRows = 4;
  constexpr size_t kTileOutputs = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;  // 32 registers or 16
  const Rows<const float> weights = {matrix.weights, matrix.inputs};
  // Tiles at the edges repeat the last row or output.
  for (size_t output = 0; output < matrix.outputs; output += kTileOutputs) {
    const auto output_at = [&](size_t j) { return std::min(output + j, matrix.outputs - 1); };
    for (size_t row = 0; row < rows; row += kTileRows) {
      const auto row_at = [&](size_t i) { return std::min(row + i, rows - 1); };
      Floats sums[kTileRows * kTileOutputs];
      ENC8_UNROLL
      for (size_t n = 0; n < kTileRows * kTileOutputs; ++n) sums[n] = splat(0);
      along(matrix.inputs, [&](size_t k, auto lanes) HWY_ATTR {
        ENC8_UNROLL
        for (size_t n = 0; n < kTileRows * kTileOutputs; ++n) {
          sums[n] = hn::MulAdd(lanes.load(x[row_at(n / kTileOutputs)] + k),
                               lanes.load(weights[output_at(n % kTileOutputs)] + k), sums[n]);
        }
      });
      ENC8_UNROLL
      for (size_t n = 0; n < kTileRows * kTileOutputs; ++n) {
        const size_t column = output_at(n % kTileOutputs);
        out[row_at(n / kTileOutputs)][column] = hn::ReduceSum(kF32, sums[n]) + matrix.bias[column];
      }
    }
  }
}

}  // namespace

const RowKernels kRows = {add,      multiply,      magnitude,     normalize,      gelu,       hadamard,
                          quantize, quantize_relu, find_nonzeros, quantize_heads, dequantize, project};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
