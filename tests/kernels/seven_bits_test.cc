#include "kernels/seven_bits.h"

#include <cmath>
#include <limits>

#include "convert/quantize.h"
#include "nn/quantizer.h"
#include "products.h"
#include "support/random.h"

namespace enc8::testing {
namespace {

using namespace detail;
using Values = std::vector<int>;

size_t group_of(size_t input) { return input / 128 * 2 + input % 4 / 2; }

template <class Row>
int largest_squares(const Row& row, int zero_point = 0) {
  Values squares(2 * divide_up(row.size(), 128));
  for (size_t i = 0; i < row.size(); ++i)
    squares[group_of(i)] += (row[i] - zero_point) * (row[i] - zero_point);
  return std::ranges::max(squares);
}

// Each value as near to wanted(input) as what is left of its group's norm allows.
template <class Wanted>
Values within_norm(size_t inputs, const Wanted& wanted) {
  Values values, left(2 * divide_up(inputs, 128), 181 * 181);
  for (size_t i = 0; i < inputs; ++i) {
    const auto most = static_cast<int>(std::sqrt(left[group_of(i)]));
    values.push_back(std::clamp(wanted(i), -most, most));
    left[group_of(i)] -= values.back() * values.back();
  }
  return values;
}

Problem make_problem(const std::vector<Values>& rows, const std::vector<Values>& weights, bool rectified) {
  const uint8_t zero_point = rectified ? 0 : 64;
  Problem problem = {rows.size(), weights.size(), rows[0].size(), {}, std::vector(rows.size(), zero_point),
                     {}};
  for (const Values& row : rows) {
    for (const int value : row) problem.bytes.push_back(static_cast<uint8_t>(value + zero_point));
  }
  for (const Values& row : weights) problem.weights.insert(problem.weights.end(), row.begin(), row.end());
  return problem;
}

// Mostly small values, with some up to the bounds.
Problem random_problem(Random& random, size_t rows, size_t outputs, size_t inputs, bool rectified) {
  const auto some_rows = [&](size_t count, int least, int most) {
    std::vector<Values> result;
    while (result.size() < count) {
      const Values values = random.integers<int>(inputs, least, most);
      result.push_back(
          within_norm(inputs, [&](size_t i) { return values[i] / (random.chance(0.1) ? 1 : 3); }));
    }
    return result;
  };
  const std::vector<Values> weights = some_rows(outputs, -63, 63);
  return make_problem(rectified ? some_rows(rows, 0, 127) : some_rows(rows, -63, 63), weights, rectified);
}

// A problem's weights, as a model file holds them.
struct Stored {
  Stored(const Problem& problem, const seven_bits::WeightKernels& kernels)
      : rectified(problem.zero_points[0] == 0),
        layout(problem.outputs, problem.inputs),
        panels(kFilePacking.bytes(problem.outputs, problem.inputs), 64),
        corrections(layout.bytes(), 64),
        matrix(pack(kFilePacking, problem.matrix(), panels.data())) {
    for (size_t i = 0; i < layout.panels; ++i) kernels.write_corrections(panel(i), corrections.data());
  }

  seven_bits::Panel panel(size_t index) const {
    return {&panels[index * kFilePacking.panel_bytes(matrix.inputs)], index, matrix.outputs, matrix.inputs,
            rectified};
  }

  PackedMatrix with_corrections(seven_bits::Correction kind) const {
    PackedMatrix result = matrix;
    result.corrections = {&corrections[layout.offset(kind)], layout.stride(kind)};
    return result;
  }

  bool rectified;
  seven_bits::CorrectionLayout layout;
  Guarded<std::byte> panels, corrections;
  PackedMatrix matrix;
};

// Turns a row into a paired one, and returns its term.
int32_t pair_row(std::span<uint8_t> row) {
  int32_t term = 0;
  for (size_t i = 0; i < row.size(); ++i) {
    const bool second = i / 4 % 3 == 1 && i / 4 + 1 < divide_up(row.size(), 4);
    if (second) term -= row[i - 4] * (row[i] - 64);
    row[i] = static_cast<uint8_t>(second ? row[i] - 64 : row[i] + 64);
  }
  return term;
}

Problem paired(Problem problem) {
  for (size_t row = 0; row < problem.rows; ++row)
    problem.terms.push_back(pair_row(std::span(problem.bytes).subspan(row * problem.inputs, problem.inputs)));
  return problem;
}

void check_exact(const KernelSet& set, const Problem& problem) {
  CAPTURE(problem.rows, problem.outputs, problem.inputs, problem.zero_points[0]);
  const Stored stored(problem, *set.verify->seven_bits);
  const std::vector<float> expected = problem.exact();
  PackedMatrix plain = stored.matrix;
  plain.needs_repacking = set.gemm->packing != kFilePacking;
  CHECK(same_bits(problem.multiply(*set.gemm, plain), expected));
  if (!set.seven_bits.gemm) return;
  const Problem taken = set.seven_bits.round_paired ? paired(problem) : problem;
  CHECK(same_bits(taken.multiply(*set.seven_bits.gemm, stored.with_corrections(set.seven_bits.correction)),
                  expected));
}

TEST_CASE("Seven-bit products are exact around every tile size") {
  ON_EVERY_KERNEL_SET;
  const bool rectified = GENERATE(false, true);
  Random random;
  for (size_t rows = 1; rows <= 21; ++rows) check_exact(set, random_problem(random, rows, 17, 21, rectified));
  check_exact(set, random_problem(random, 12, 70, 1100, rectified));  // two deep tiles take another route
  for (const size_t size : kAwkwardSizes) {
    check_exact(set, random_problem(random, 13, size, 8, rectified));
    check_exact(set, random_problem(random, 5, size, 24, rectified));
    check_exact(set, random_problem(random, 5, 3, size, rectified));
  }
}

// A row that is parallel to the weights reaches the bound of Cauchy and Schwarz. Runs of the largest values
// reach those of the bytes that Winograd's identity adds up, and of the pairs that x86 adds with saturation.
TEST_CASE("Seven-bit products are exact in the worst cases of their bounds") {
  ON_EVERY_KERNEL_SET;
  const bool rectified = GENERATE(false, true);
  const auto check_depth = [&](size_t inputs, const std::vector<size_t>& starts) {
    std::vector<Values> rows, weights;
    for (const int sign : {1, -1}) {
      for (const size_t start : starts) {
        for (const int peak : {23, 63, 127}) {
          if (start != 0 && peak == 23) continue;
          const Values values =
              within_norm(inputs, [&](size_t i) { return i % 128 < start ? 0 : sign * peak; });
          if (peak <= 63) weights.push_back(values);
          if (rectified ? sign > 0 : peak <= 63) rows.push_back(values);
        }
      }
    }
    REQUIRE(largest_squares(weights[0]) > 32750);
    check_exact(set, make_problem(rows, weights, rectified));
  };
  check_depth(384, {0, 4, 8, 112});
  check_depth(49152, {0});  // the deepest that a model may have
}

TEST_CASE("Paired rows need no bound on their norms") {
  ON_EVERY_KERNEL_SET;
  if (!set.seven_bits.round_paired) return;
  const bool rectified = GENERATE(false, true);
  constexpr size_t kInputs = 49152;
  const auto weights = [](int peak) { return within_norm(kInputs, [=](size_t) { return peak; }); };
  check_exact(set, make_problem({Values(kInputs, rectified ? 127 : 63), Values(kInputs, rectified ? 0 : -63)},
                                {weights(63), weights(-63), weights(23), weights(-23)}, rectified));
}

TEST_CASE("Loading finds weights beyond either bound, and any wrong correction") {
  ON_EVERY_KERNEL_SET;
  const seven_bits::WeightKernels& kernels = *set.verify->seven_bits;
  constexpr size_t kInputs = 140;
  const auto fault_with = [&](size_t first, const Values& group) {
    std::vector<Values> weights(16, Values(kInputs));
    for (size_t i = 0; i < group.size(); ++i) weights[13][first + i / 2 * 4 + i % 2] = group[i];
    const Stored stored(make_problem({Values(kInputs)}, weights, false), kernels);
    return kernels.check(stored.panel(0), stored.corrections.data());
  };
  for (const size_t first : {0, 3, 137}) {
    for (const int weight : {63, -63}) CHECK(fault_with(first, {weight}) == seven_bits::Fault::kNone);
    for (const int weight : {64, -64, 127, -128})
      CHECK(fault_with(first, {weight}) == seven_bits::Fault::kOutOfBounds);
  }
  for (const size_t first : {0, 2, 102}) {
    Values group = {63, 63, -63, 63, 63, 63, -63, 63, 28, 15};  // the norm is 181 exactly
    CHECK(fault_with(first, group) == seven_bits::Fault::kNone);
    group.push_back(1);
    CHECK(fault_with(first, group) == seven_bits::Fault::kOutOfBounds);
  }
  CHECK(fault_with(0, Values(64, 32)) == seven_bits::Fault::kOutOfBounds);  // the squares sum to 2^16

  Random random;
  const Stored stored(random_problem(random, 1, 16, kInputs, false),
                      *kernels_for(Isa::kScalar).verify->seven_bits);
  CHECK(kernels.check(stored.panel(0), stored.corrections.data()) == seven_bits::Fault::kNone);
  for (std::byte& byte : stored.corrections.span()) {
    byte ^= std::byte{1};
    CHECK(kernels.check(stored.panel(0), stored.corrections.data()) == seven_bits::Fault::kWrongCorrections);
    byte ^= std::byte{1};
  }
}

// Rows of every length and size. Among them is rounding's worst case: a group whose values, at the scale that
// its norm sets, all lie just above one half and so all round up.
std::vector<std::vector<float>> hard_rows() {
  Random random;
  std::vector<std::vector<float>> rows = {std::vector<float>(130), std::vector<float>(300, -2.5f)};
  for (const size_t length : kAwkwardSizes) rows.push_back(random.normal(length));
  for (const float size : {1e-42f, 1e-30f, 1e-22f, 1e-15f, 1e17f, 1e19f, 1e30f, 3e38f}) {
    rows.emplace_back(200, size);
    rows.push_back(random.normal(200, size / 8));
  }
  for (size_t large = 0; large <= 64; ++large) {
    std::vector<float>& row = rows.emplace_back(128, 21.5f);
    std::fill_n(row.begin(), 2 * large, 22.5f);
  }
  return rows;
}

// The least scale that the contract could allow, if rounding added nothing to a norm.
double ideal_scale(std::span<const float> row, bool rectify, bool by_norms = true) {
  std::vector<double> squares(2 * divide_up(row.size(), 128));
  double peak = 0;
  for (size_t i = 0; i < row.size(); ++i) {
    const double value = rectify ? std::max(row[i], 0.0f) : std::abs(row[i]);
    squares[group_of(i)] += value * value;
    peak = std::max(peak, value);
  }
  return std::max(peak / (rectify ? 127 : 63), by_norms ? std::sqrt(std::ranges::max(squares)) / 181 : 0);
}

struct QuantizedRow {
  QuantizedRow(const Quantizer& quantize, std::span<const float> row) {
    const Guarded<float> padded(row_stride<float>(row.size()));
    const Guarded<uint8_t> out(row_stride<uint8_t>(row.size()));
    std::ranges::copy(row, padded.data());
    quantize({padded.data()}, 1, row.size(), {{out.data()}, &scale});
    bytes.assign(out.data(), out.data() + row.size());
  }

  std::vector<uint8_t> bytes;
  RowScale scale;
};

TEST_CASE("Rows are held to the seven-bit contract, and use nearly all of it") {
  ON_EVERY_KERNEL_SET;
  if (!set.seven_bits.gemm) return;
  const bool rectify = GENERATE(false, true), by_norms = !set.seven_bits.round_paired;
  const Quantizer quantizer = rectify ? Quantizer::for_pixels(set, true) : Quantizer::for_any_sign(set, true);
  Quantizer unpaired = quantizer;
  unpaired.round = set.rows->round;
  for (const std::vector<float>& row : hard_rows()) {
    CAPTURE(rectify, row.size(), row[0]);
    const auto [bytes, scale] = QuantizedRow(unpaired, row);
    REQUIRE(scale.finite());
    CHECK(scale.zero_point == (rectify ? 0 : 64));
    CHECK(std::ranges::min(bytes) >= (rectify ? 0 : 1));
    CHECK(std::ranges::max(bytes) <= 127);
    if (by_norms) CHECK(largest_squares(bytes, scale.zero_point) <= 181 * 181);
    double worst = 0;
    for (size_t i = 0; i < row.size(); ++i) {
      const double value = rectify ? std::max(row[i], 0.0f) : row[i];
      worst = std::max(worst, std::abs(value / scale.scale - (bytes[i] - scale.zero_point)));
    }
    CHECK(worst < 0.5001);
    const double ideal = ideal_scale(row, rectify, by_norms);
    if (ideal > 1e-15 && ideal < 1e15) CHECK(scale.scale < ideal * 181 / 176.9);
    if (by_norms) continue;
    std::vector<uint8_t> expected = bytes;
    const QuantizedRow actual(quantizer, row);
    CHECK(actual.scale.zero_point == pair_row(expected));
    CHECK(actual.scale.scale == scale.scale);
    CHECK(actual.bytes == expected);
  }
  for (const float bad : {std::numeric_limits<float>::infinity(), std::numeric_limits<float>::quiet_NaN()}) {
    for (const size_t at : {0, 127, 130}) {
      std::vector<float> row(131, 1);
      row[at] = bad;
      CHECK_FALSE(QuantizedRow(quantizer, row).scale.finite());
    }
  }
}

TEST_CASE("The converter holds weights to the seven-bit contract, with no more error than plain rounding") {
  for (const std::vector<float>& row : hard_rows()) {
    CAPTURE(row.size(), row[0]);
    std::vector<int8_t> weights(row.size());
    const double scale = tools::quantize_row_to_seven_bits(row, weights);
    CHECK(std::isnormal(static_cast<float>(scale)));
    CHECK(std::ranges::min(weights) >= -63);
    CHECK(std::ranges::max(weights) <= 63);
    CHECK(largest_squares(weights) <= 181 * 181);
    const double half_step =
        std::max<double>(ideal_scale(row, false) * 181 / 176.9, std::numeric_limits<float>::min()) / 2;
    double squares = 0;
    for (size_t i = 0; i < row.size(); ++i) squares += std::pow((row[i] - weights[i] * scale) / half_step, 2);
    CHECK(squares <=
          static_cast<double>(row.size()) * (row.size() == 1025 ? 0.37 : 1));  // a third, on average
  }
}

}  // namespace
}  // namespace enc8::testing
