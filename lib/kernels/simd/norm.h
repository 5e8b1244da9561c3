#pragma once

// Layer norm, of several rows at a time.

#include <algorithm>
#include <cmath>

#include "kernels/rows.h"
#include "kernels/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// The lanes of `sum` add up to that of value(index, Whole or Part) along a row, and those of `squares` to
// that of its square.
template <class Value>
HWY_INLINE void sum_moments(size_t length, Floats& sum, Floats& squares, const Value& value) {
  Floats sums[2] = {splat(0), splat(0)}, chains[4] = {splat(0), splat(0), splat(0), splat(0)};
  const auto add = [&](Floats v, size_t n) HWY_ATTR {
    sums[n % 2] += v;
    chains[n] = hn::MulAdd(v, v, chains[n]);
  };
  size_t i = 0;
  for (; i + 4 * kLanes <= length; i += 4 * kLanes) {
    ENC8_UNROLL
    for (size_t n = 0; n < 4; ++n) add(value(i + n * kLanes, Whole{}), n);
  }
  along(length - i, [&](size_t j, auto lanes) HWY_ATTR { add(value(i + j, lanes), 0); });
  sum = sums[0] + sums[1];
  squares = (chains[0] + chains[1]) + (chains[2] + chains[3]);
}

// Lane r gets the sum of all lanes of rows[r].
HWY_NOINLINE inline Floats row_sums(const Floats* rows, size_t count) {
  return fold_lanes(rows, count, Sum());
}

HWY_NOINLINE inline float variance_around(float mean, const float* x, size_t length) {
  Floats squares = splat(0);
  along(length, [&](size_t i, auto lanes) HWY_ATTR {
    const Floats deviation = lanes.zero_rest(lanes.load(x + i) - splat(mean));
    squares = hn::MulAdd(deviation, deviation, squares);
  });
  return hn::ReduceSum(kF32, squares) / static_cast<float>(length);
}

// The variance is the mean square less the squared mean, which takes one pass. Where the mean is so large
// that this would cancel more than a bit, a second pass takes it around the mean.
inline uint32_t normalize_rows(Rows<const float> all, Rows<const float> addends, size_t count,
                               const Norm& norm, size_t length, Rows<float> results) {
  const Floats share = splat(1 / static_cast<float>(length));
  uint32_t overflows = 0;
  for (size_t first = 0; first < count; first += kLanes) {
    const size_t rows = std::min(kLanes, count - first);
    const Rows<float> out = results.from(first);
    Floats sums[kLanes], squares[kLanes];
    size_t row = 0;
    do {
      const float* const x = all[first + row];
      if (addends.first) {
        sum_moments(length, sums[row], squares[row],
                    [x, addend = addends[first + row], to = out[row]](size_t i, auto lanes) HWY_ATTR {
                      const Floats v = lanes.load(x + i) + lanes.load(addend + i);
                      lanes.store(v, to + i);
                      return v;
                    });
      } else {
        sum_moments(length, sums[row], squares[row],
                    [x](size_t i, auto lanes) HWY_ATTR { return opaque(lanes.load(x + i)); });
      }
    } while (++row < rows);
    const Rows<const float> x = addends.first ? out : all.from(first);

    float means[kLanes], mean_squares[kLanes], factors[kLanes];
    store(norm.rms ? splat(0) : row_sums(sums, rows) * share, means);
    store(row_sums(squares, rows) * share, mean_squares);
    for (row = 0; row < rows; ++row) {
      const float of_mean = means[row] * means[row];
      const bool precise = 2 * of_mean < mean_squares[row];
      const float variance =
          precise ? mean_squares[row] - of_mean : variance_around(means[row], x[row], length);
      factors[row] = 1 / std::sqrt(variance + norm.epsilon);
      overflows |= uint32_t{!std::isfinite(variance)} << (first + row);
    }

    for (row = 0; row < rows; ++row) {
      const Floats mean = splat(means[row]), factor = splat(factors[row]);
      along_unrolled(length, [=, from = x[row], to = out[row], weight = norm.weight, bias = norm.bias](
                                 size_t i, auto lanes) HWY_ATTR {
        const Floats standard = (lanes.load(from + i) - mean) * factor;
        lanes.store(hn::MulAdd(standard, lanes.load(weight + i), lanes.load(bias + i)), to + i);
      });
    }
  }
  return overflows;
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
