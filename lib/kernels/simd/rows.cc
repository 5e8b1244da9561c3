#include "kernels/rows.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/simd/activations.h"
#include "kernels/simd/hadamard.h"
#include "kernels/simd/norm.h"
#include "kernels/simd/positives.h"
#include "kernels/simd/quantize.h"
#include "kernels/simd/vectors.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

void add(const float* a, const float* b, size_t length, float* out) {
  along_unrolled(length, [=](size_t i, auto lanes)
                             HWY_ATTR { lanes.store(lanes.load(a + i) + lanes.load(b + i), out + i); });
}

void multiply(const float* a, const float* b, size_t length, float* out) {
  along(length,
        [=](size_t i, auto lanes) HWY_ATTR { lanes.store(lanes.load(a + i) * lanes.load(b + i), out + i); });
}

// Angles are made as they are needed. All heads share them, so that costs little, and a table would take
// megabytes.
void rotate(const Rotation& rotation, size_t position, float* x) {
  // Taylor's series, for half the angle: that is within a quarter of a turn.
  constexpr std::array kSine = {1.0f, -1.0f / 6, 1.0f / 120, -1.0f / 5040, 1.0f / 362880};
  constexpr std::array kCosine = {1.0f, -1.0f / 2, 1.0f / 24, -1.0f / 720, 1.0f / 40320, -1.0f / 3628800};
  const size_t pairs = rotation.head_size / 2;
  const float* const end = x + rotation.heads * rotation.head_size;
  for (size_t i = 0; i < pairs; i += kLanes) {
    const Floats turns = splat(static_cast<float>(position)) *
                         Part{std::min(kLanes, pairs - i)}.load(rotation.frequencies + i);
    const Floats whole = (turns + splat(0x1.8p23f)) - splat(0x1.8p23f);
    const Floats half = (turns - whole) * splat(std::numbers::pi_v<float>);
    const Floats half_sine = half * polynomial(half * half, kSine), twice = half_sine + half_sine;
    const Floats sine = twice * polynomial(half * half, kCosine);
    const Floats cosine = hn::NegMulAdd(twice, half_sine, splat(1));
    along(std::min(kLanes, pairs - i), [&](size_t, auto lanes) HWY_ATTR {
      for (float* point = x + i; point < end; point += 2 * pairs) {
        const Floats a = lanes.load(point), b = lanes.load(point + pairs);
        lanes.store(hn::NegMulAdd(b, sine, a * cosine), point);
        lanes.store(hn::MulAdd(a, sine, b * cosine), point + pairs);
      }
    });
  }
}

void project(Rows<const float> x, size_t rows, const FloatMatrix& matrix, Rows<float> out) {
  constexpr size_t kTileRows = 4;
  constexpr size_t kTileOutputs = kRegisters == 32 ? 4 : 3;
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
        Floats columns[kTileOutputs];
        ENC8_UNROLL
        for (size_t j = 0; j < kTileOutputs; ++j) columns[j] = lanes.load(weights[output_at(j)] + k);
        ENC8_UNROLL
        for (size_t i = 0; i < kTileRows; ++i) {
          const Floats inputs = lanes.load(x[row_at(i)] + k);
          ENC8_UNROLL
          for (size_t j = 0; j < kTileOutputs; ++j) {
            sums[i * kTileOutputs + j] = hn::MulAdd(inputs, columns[j], sums[i * kTileOutputs + j]);
          }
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

const RowKernels kRows = {add,      multiply, magnitude, normalize_rows,   gelu,       silu,   rotate,
                          hadamard, measure,  round,     gather_positives, dequantize, project};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
