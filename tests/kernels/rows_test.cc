#include <bit>
#include <cmath>
#include <complex>
#include <numbers>

#include "kernel_sets.h"
#include "nn/quantizer.h"
#include "support/random.h"

namespace enc8::testing {
namespace {

using namespace detail;

constexpr size_t kLengths[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10,  15,  16,  17,
                               24, 31, 32, 33, 48, 63, 64, 65, 96, 127, 128, 129, 384};

template <class Expected>
double largest_error(std::span<const float> actual, const Expected& expected) {
  double largest = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    const double error = std::abs(actual[i] - expected(i));
    largest = std::isnan(error) ? INFINITY : std::max(largest, error);
  }
  return largest;
}

TEST_CASE("Element-wise kernels touch exactly their rows") {
  ON_EVERY_KERNEL_SET;
  const RowKernels& rows = *set.rows;
  Random random;
  for (const size_t length : kLengths) {
    CAPTURE(length);
    const Guarded<float> a(random.normal(length)), b(random.normal(length)), out(length);
    rows.add(a.data(), b.data(), length, out.data());
    CHECK(largest_error(out.span(), [&](size_t i) { return a[i] + b[i]; }) == 0);
    rows.multiply(a.data(), b.data(), length, out.data());
    CHECK(largest_error(out.span(), [&](size_t i) { return a[i] * b[i]; }) == 0);
    const Guarded<int8_t> bytes(random.integers<int8_t>(length, -127, 127));
    rows.dequantize(bytes.data(), 0.25f, length, out.data());
    CHECK(largest_error(out.span(), [&](size_t i) { return bytes[i] / 4.0; }) == 0);

    CHECK(rows.magnitude(a.data(), length) == largest_error(a.span(), [](size_t) { return 0.0; }));
    a[random.between(0, length - 1)] = -NAN;
    CHECK(std::isnan(rows.magnitude(a.data(), length)));
  }
}

TEST_CASE("Layer norm keeps its precision under any mean, and reports each overflow") {
  ON_EVERY_KERNEL_SET;
  const RowKernels& rows = *set.rows;
  constexpr float kMeans[kRowGroup] = {100, 0, -1, 0.5f, 2, -100, 1.5f, 10};
  Random random;
  for (const size_t length : kLengths) {
    const size_t count = 1 + length % kRowGroup;
    CAPTURE(length, count);
    const Guarded<float> x(random.normal(count * length)), addend(random.normal(count * length));
    const Guarded<float> weight(random.normal(length)), bias(random.normal(length)), out(count * length),
        alone(length);
    for (size_t i = 0; i < count * length; ++i) x[i] += kMeans[i / length];
    const Norm norm = {weight.data(), bias.data(), 0.5f};
    CHECK(rows.normalize_rows({x.data(), length}, {addend.data(), length}, count, norm, length,
                              {out.data(), length}) == 0);

    for (size_t first = 0; first < count * length; first += length) {
      const auto sum = [&](size_t i) { return double{x[first + i] + addend[first + i]}; };
      double mean = 0, variance = 0;
      for (size_t i = 0; i < length; ++i) mean += sum(i) / static_cast<double>(length);
      for (size_t i = 0; i < length; ++i)
        variance += std::pow(sum(i) - mean, 2) / static_cast<double>(length);
      CHECK(rows.normalize(&x[first], &addend[first], norm, length, alone.data()));
      CHECK(same_bits(alone.span(), out.span().subspan(first, length)));
      CHECK(largest_error(alone.span(), [&](size_t i) {
              return (sum(i) - mean) / std::sqrt(variance + 0.5) * weight[i] + bias[i];
            }) < 3e-4);
    }
    x[count * length - 1] = length == 1 ? INFINITY : 1e30f;
    CHECK(rows.normalize_rows({x.data(), length}, {}, count, norm, length, {out.data(), length}) ==
          1U << (count - 1));
  }
}

TEST_CASE("Both GELUs are within their stated errors") {
  ON_EVERY_KERNEL_SET;
  const bool erf = GENERATE(true, false);
  const auto exact = [&](double x) {
    if (erf) return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    return x / (1 + std::exp(-2 * std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
  };
  const auto input = [](size_t i) { return static_cast<double>(i) / 128 - 16; };
  const Guarded<float> values(4096);
  for (size_t i = 0; i < 4096; ++i) values[i] = static_cast<float>(input(i));
  set.rows->gelu(erf ? Gelu::kErf : Gelu::kTanh, 4096, values.data());

  CHECK(largest_error(values.span(), [&](size_t i) { return exact(input(i)); }) < 2e-5);
  for (size_t i = size_t{10} * 128; i < size_t{14} * 128; i += 16)
    CHECK(std::abs(values[i] / exact(input(i)) - 1) < 0.007);
}

TEST_CASE("RMS norm leaves the mean in") {
  ON_EVERY_KERNEL_SET;
  Random random;
  for (const size_t length : kLengths) {
    CAPTURE(length);
    const Guarded<float> x(random.normal(length, 1, 3)), weight(random.normal(length)),
        bias(random.normal(length));
    const Guarded<float> out(length);
    double square = 0;
    for (size_t i = 0; i < length; ++i) square += std::pow(x[i], 2) / static_cast<double>(length);
    CHECK(
        set.rows->normalize(x.data(), nullptr, {weight.data(), bias.data(), 0.5f, true}, length, out.data()));
    CHECK(largest_error(out.span(), [&](size_t i) {
            return x[i] / std::sqrt(square + 0.5) * weight[i] + bias[i];
          }) < 1e-5);
  }
}

TEST_CASE("SiLU is within its stated error") {
  ON_EVERY_KERNEL_SET;
  const auto input = [](size_t i) { return i == 0 ? -1e30 : static_cast<double>(i) / 32 - 64; };
  const Guarded<float> values(4096);
  for (size_t i = 0; i < 4096; ++i) values[i] = static_cast<float>(input(i));
  set.rows->silu(4096, values.data());
  CHECK(largest_error(values.span(), [&](size_t i) { return input(i) / (1 + std::exp(-input(i))); }) < 1e-5);
}

TEST_CASE("Rotary positions turn each pair of channels, within the stated error") {
  ON_EVERY_KERNEL_SET;
  Random random;
  for (const size_t pairs : {1, 3, 4, 9, 16, 17, 40}) {
    for (const size_t position : {0, 1, 77, 8191}) {
      CAPTURE(pairs, position);
      const std::vector<float> before = random.normal(pairs * 3 * 2);
      const Guarded<float> x(before), frequencies(random.normal(pairs, 0.1f));
      set.rows->rotate({frequencies.data(), 3, 2 * pairs}, position, x.data());
      double largest = 0;
      for (size_t i = 0; i < before.size(); ++i) {
        if (i / pairs % 2 == 1) continue;
        const float turns = static_cast<float>(position) * frequencies[i % pairs];
        const std::complex<double> point(before[i], before[i + pairs]), turned(x[i], x[i + pairs]);
        largest = std::max(largest, std::abs(turned / point - std::polar(1.0, 2 * std::numbers::pi * turns)));
      }
      CHECK(largest < 3e-5);
    }
  }
}

TEST_CASE("Hadamard is the Hadamard matrix, by its definition") {
  ON_EVERY_KERNEL_SET;
  Random random;
  for (const size_t length : kLengths) {
    for (size_t block = 1; block <= 128 && length % block == 0; block *= 2) {
      CAPTURE(length, block);
      const Guarded<float> x(random.normal(length)), gains(random.normal(length)),
          out(row_stride<float>(length));
      set.rows->hadamard(x.data(), {gains.data(), block}, length, out.data());
      CHECK(largest_error(out.span().first(length), [&](size_t i) {
              double sum = 0;
              for (size_t j = 0, first = i / block * block; j < block; ++j) {
                sum += (std::popcount(i % block & j) % 2 ? -1.0 : 1.0) * x[first + j] * gains[first + j];
              }
              return sum;
            }) < 2e-5);
    }
  }
}

TEST_CASE("A partial Hadamard transform has the matrix's entries for indices that share the bits 4 and 8") {
  ON_EVERY_KERNEL_SET;
  Random random;
  const size_t length = GENERATE(128, 256, 384, 512, 640);
  const std::vector<float> x = random.normal(length);
  const Guarded<float> gains(random.normal(length)), in_place(x);
  set.rows->hadamard(in_place.data(), {gains.data(), 128, true}, length, in_place.data());
  CHECK(largest_error(in_place.span(), [&](size_t i) {
          double sum = 0;
          for (size_t j = 0; j < length; ++j) {
            if (j / 128 == i / 128 && (j & 12) == (i & 12))
              sum += (std::popcount(i & j & 0b1110011) % 2 ? -1.0 : 1.0) * x[j] * gains[j];
          }
          return sum;
        }) < 2e-5);
}

// A quantizer's input and output. NaN follows each row.
struct RowsToRound {
  RowsToRound(const std::vector<float>& values, size_t row_length)
      : length(row_length),
        count(values.size() / length),
        floats(count * row_stride<float>(length)),
        bytes(count * row_stride<uint8_t>(length)),
        scales(count) {
    for (size_t row = 0; row < count; ++row) std::copy_n(&values[row * length], length, x[row]);
  }

  void round(const Quantizer& quantize) const { quantize(x, count, length, out); }

  size_t length, count;
  Guarded<float> floats;
  Guarded<uint8_t> bytes;
  Guarded<RowScale> scales;
  Rows<float> x = {floats.data(), row_stride<float>(length)};
  ByteRows out = {{bytes.data(), row_stride<uint8_t>(length)}, scales.data()};
};

TEST_CASE("Quantizing is within half a step, and ReLU's zeros stay zero") {
  ON_EVERY_KERNEL_SET;
  using enum Rounding::Range;
  Quantizer quantize = Quantizer::for_any_sign(set, false);
  quantize.rounding = GENERATE(Rounding{kLowToHigh, 0, 255}, Rounding{kLowToHigh, -128, 255},
                               Rounding{kRectified, 0, 128}, Rounding{kRectified, -128, 255});
  const Rounding rounding = quantize.rounding;
  const bool relu = rounding.range == kRectified;
  Random random;
  for (const size_t length : kLengths) {
    CAPTURE(relu, rounding.origin, length);
    const RowsToRound rows(random.normal(length * (1 + length % RowMeasures::kMaxRows)), length);
    for (size_t row = 0; row < rows.count; ++row) {
      for (float& value : std::span(rows.x[row], length)) value += 10 * (static_cast<float>(row % 3) - 1);
    }
    if (relu) rows.x[1 % rows.count][0] = -1e30f;
    rows.round(quantize);

    for (size_t row = 0; row < rows.count; ++row) {
      std::vector<float> x(rows.x[row], rows.x[row] + length);
      for (float& value : x) value = relu ? std::max(value, 0.0f) : value;
      const double range = std::max(std::ranges::max(x), 0.0f) - std::min(std::ranges::min(x), 0.0f);
      const RowScale scale = rows.scales[row];
      if (relu) CHECK(scale.zero_point == rounding.origin);
      CHECK(largest_error(x, [&](size_t i) {
              const uint8_t byte = rows.out.bytes[row][i];
              return ((rounding.origin < 0 ? static_cast<int8_t>(byte) : byte) - scale.zero_point) *
                     double{scale.scale};
            }) <= range / rounding.steps * 0.501);
    }
    for (const float bad : {NAN, -NAN, INFINITY, -INFINITY}) {
      if (relu && std::signbit(bad)) continue;
      rows.x[rows.count - 1][length - 1] = bad;
      rows.round(quantize);
      CHECK(std::ranges::count_if(rows.scales.span(), &RowScale::finite) ==
            std::ssize(rows.scales.span()) - 1);
      CHECK(!rows.scales[rows.count - 1].finite());
    }
  }
}

TEST_CASE("A row is rounded alike in any group") {
  ON_EVERY_KERNEL_SET;
  const bool seven_bits = set.seven_bits.gemm && GENERATE(false, true);
  const Quantizer quantize = Quantizer::for_any_sign(set, seven_bits);
  constexpr size_t kLength = 200;
  Random random;
  for (size_t count = 2; count <= RowMeasures::kMaxRows; ++count) {
    const RowsToRound rows(random.normal(count * kLength), kLength);
    rows.round(quantize);
    for (size_t row = 0; row < count; ++row) {
      const RowsToRound alone({rows.x[row], rows.x[row] + kLength}, kLength);
      alone.round(quantize);
      CHECK(std::equal(alone.bytes.data(), alone.bytes.data() + kLength, rows.out.bytes[row]));
      CHECK(std::bit_cast<uint64_t>(alone.scales[0]) == std::bit_cast<uint64_t>(rows.scales[row]));
    }
  }
}

TEST_CASE("Positive values are gathered in order, unless they are too many") {
  ON_EVERY_KERNEL_SET;
  const RowKernels& rows = *set.rows;
  Random random;
  for (const size_t length : {1, 7, 8, 9, 63, 64, 65, 129, 1023, 1024, 1025, 2200}) {
    for (const float mean : {-10.0f, -1.5f, 0.0f, 10.0f}) {
      CAPTURE(length, mean);
      std::vector<float> x = random.normal(length, 1, mean);
      for (const float special : {0.0f, -0.0f, -INFINITY}) x[random.between(0, length - 1)] = special;
      if (mean == 0) x[random.between(0, length - 1)] = INFINITY;
      std::vector<uint16_t> places;
      std::vector<float> positives;
      for (size_t i = 0; i < length; ++i) {
        if (x[i] <= 0) continue;
        places.push_back(static_cast<uint16_t>(i));
        positives.push_back(x[i]);
      }
      const size_t count = places.size();
      const Guarded<float> padded(row_stride<float>(length));
      std::ranges::fill(padded.span(), 1.0f);
      std::ranges::copy(x, padded.data());

      if (count > 0) {
        const Guarded<uint16_t> too_few(count - 1 + kListSlack);
        CHECK(rows.gather_positives(padded.data(), length, count - 1, too_few.data()) >= count);
        CHECK(same_bits(padded.span().first(length), x));
      }
      const Guarded<uint16_t> indices(count + kListSlack);
      REQUIRE(rows.gather_positives(padded.data(), length, count, indices.data()) == count);
      CHECK(std::ranges::equal(indices.span().first(count), places));
      CHECK(same_bits(padded.span().first(count), positives));
    }
  }
}

TEST_CASE("The float product is right at every edge") {
  ON_EVERY_KERNEL_SET;
  Random random;
  for (const size_t inputs : {1, 7, 16, 35}) {
    for (size_t count = 1; count <= 6; ++count) {
      const size_t outputs = 7 - count;
      const Guarded<float> x(random.normal(count * inputs)), weights(random.normal(outputs * inputs));
      const Guarded<float> bias(random.normal(outputs)), out(count * outputs);
      set.rows->project({x.data(), inputs}, count, {weights.data(), bias.data(), outputs, inputs},
                        {out.data(), outputs});
      CHECK(largest_error(out.span(), [&](size_t i) {
              double sum = bias[i % outputs];
              for (size_t k = 0; k < inputs; ++k)
                sum += double{x[i / outputs * inputs + k]} * weights[i % outputs * inputs + k];
              return sum;
            }) < 1e-5);
    }
  }
}

}  // namespace
}  // namespace enc8::testing
