#include "kernels/rows.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/simd/exp2.h"
#include "kernels/simd/hadamard.h"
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

// The variance is taken around the mean, in a pass of its own, so that a large mean costs no precision.
bool normalize(const float* x, const float* addend, const Norm& norm, size_t length, float* out) {
  const auto plus = [](Floats a, Floats b) HWY_ATTR { return a + b; };
  const float share = 1 / static_cast<float>(length);
  Floats sum;
  if (addend) {
    sum = fold_along(length, splat(0), plus, [=](size_t i, auto lanes) HWY_ATTR {
      const Floats v = lanes.load(x + i) + lanes.load(addend + i);
      lanes.store(v, out + i);
      return v;
    });
    x = out;
  } else {
    sum =
        fold_along(length, splat(0), plus, [=](size_t i, auto lanes) HWY_ATTR { return lanes.load(x + i); });
  }
  const Floats mean = norm.rms ? splat(0) : hn::SumOfLanes(kF32, sum) * splat(share);

  const Floats squares = fold_along(length, splat(0), plus, [&](size_t i, auto lanes) HWY_ATTR {
    const Floats deviation = lanes.zero_rest(lanes.load(x + i) - mean);
    return deviation * deviation;
  });
  const float variance = hn::ReduceSum(kF32, squares) * share;

  const Floats factor = splat(1 / std::sqrt(variance + norm.epsilon));
  along_unrolled(length, [=, weight = norm.weight, bias = norm.bias](size_t i, auto lanes) HWY_ATTR {
    const Floats standard = (lanes.load(x + i) - mean) * factor;
    lanes.store(hn::MulAdd(standard, lanes.load(weight + i), lanes.load(bias + i)), out + i);
  });
  return std::isfinite(variance);
}

// gelu(x) = max(x, 0) - |x| * p(|x|)^16, where the polynomial p is a minimax fit to the 16th root of the
// tail's probability on 0..6. Four vectors go through each step together, because each is one long chain.
template <size_t kTerms>
HWY_INLINE void gelu_by(const std::array<float, kTerms>& root, size_t length, float* x) {
  for (size_t i = 0; i < length; i += 4 * kLanes) {
    Floats distances[4], tails[4];
    ENC8_UNROLL
    for (size_t j = 0; j < 4; ++j) {
      distances[j] = hn::Min(hn::Abs(load(x + i + j * kLanes)), splat(6));
      tails[j] = splat(root.back());
    }
    ENC8_UNROLL
    for (size_t n = 0; n < 4 * (kTerms - 1); ++n) {
      tails[n % 4] = hn::MulAdd(tails[n % 4], distances[n % 4], splat(root[kTerms - 2 - n / 4]));
    }
    ENC8_UNROLL
    for (size_t n = 0; n < 16; ++n) tails[n % 4] *= tails[n % 4];
    ENC8_UNROLL
    for (size_t j = 0; j < 4; ++j) {
      const Floats positive = hn::Max(load(x + i + j * kLanes), splat(0));
      store(hn::NegMulAdd(distances[j], tails[j], positive), x + i + j * kLanes);
    }
  }
}

void gelu(Gelu form, size_t length, float* x) {
  constexpr std::array kErf = {0.957574526f,   -0.0476032486f,  -0.0180633319f,
                               -0.0012004943f, 0.000639824348f, -4.09006826e-05f};
  constexpr std::array kTanh = {0.957591805f,   -0.0477333514f,   -0.0176729265f,  -0.00182149038f,
                                0.00130097097f, -0.000353442353f, 5.17194536e-05f, -2.79524716e-06f};
  form == Gelu::kErf ? gelu_by(kErf, length, x) : gelu_by(kTanh, length, x);
}

// Like GELU, it is max(x, 0) less |x| times a tail: here, sigmoid(-|x|).
void silu(size_t length, float* x) {
  for (size_t i = 0; i < length; i += kLanes) {
    const Floats v = load(x + i), distance = hn::Min(hn::Abs(v), splat(30));
    const Floats odds = exp2(distance * splat(-std::numbers::log2e_v<float>));
    store(hn::NegMulAdd(distance, odds / (odds + splat(1)), hn::Max(v, splat(0))), x + i);
  }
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

const RowKernels kRows = {add,      multiply, magnitude,     normalize,        gelu,       silu,   rotate,
                          hadamard, quantize, quantize_relu, gather_positives, dequantize, project};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
