// The product in int16 runs, which AMD's cores take for eight rows or more.

#include "products.h"
#include "support/random.h"

namespace enc8::testing {
namespace {

using namespace detail;

// Its bytes are so near the centre that no quad is an outlier.
Problem mild_problem(Random& random, size_t rows, size_t outputs, size_t inputs, int centre) {
  Problem problem = {rows,
                     outputs,
                     inputs,
                     random.integers<uint8_t>(rows * inputs, std::max(centre - 40, 0), centre + 40),
                     random.integers<uint8_t>(rows, 1, 255),
                     random.integers<int8_t>(outputs * inputs, -64, 64)};
  problem.zero_points[0] = static_cast<uint8_t>(centre);
  return problem;
}

// The three pairs of a row's bytes, and of an output's weights, that meet in one int16 lane.
struct Lane {
  Lane(Random& random, const Problem& problem)
      : runs(divide_up(divide_up(problem.inputs, 4), 3)),
        row(random.between(0, problem.rows - 1)),
        output(random.between(0, problem.outputs - 1)),
        first_input(2 * random.between(0, 2 * runs - 1)) {}

  // Leaves out what lies past the last input.
  void set(Problem& problem, size_t pair, std::array<int, 2> bytes, std::array<int, 2> weights) const {
    for (size_t i = 0, input = first_input + 4 * runs * pair; i < 2 && input < problem.inputs; ++i, ++input) {
      problem.bytes[row * problem.inputs + input] = static_cast<uint8_t>(bytes.at(i));
      problem.weights[output * problem.inputs + input] = static_cast<int8_t>(weights.at(i));
    }
  }

  size_t runs, row, output, first_input;
};

// Checks the whole kernel, and the runs by themselves. Returns whether those have taken the job.
bool check_product(const Problem& problem) {
  CAPTURE(problem.rows, problem.outputs, problem.inputs, problem.zero_points[0]);
  const Guarded<std::byte> panels(kFilePacking.bytes(problem.outputs, problem.inputs), 64);
  const PackedMatrix matrix = pack(kFilePacking, problem.matrix(), panels.data());
  std::vector<float> expected = problem.exact();
  CHECK(same_bits(problem.multiply(avx2::kGemm, matrix), expected));

  static bool done = false;
  GemmKernel only_runs = avx2::kGemm;
  only_runs.multiply = [](const GemmJob& job) { done = avx2::multiply_in_runs(job); };
  const std::vector<float> results = problem.multiply(only_runs, matrix);
  if (!done) std::ranges::fill(expected, Problem::kUnwritten);
  CHECK(same_bits(results, expected));
  return done;
}

TEST_CASE("Runs set aside every quad that could make a sum wrap around, in any row and lane") {
  if (!isa_supported(Isa::kAvx2)) SKIP("this CPU has no AVX2");
  const size_t rows = GENERATE(8, 9, 33), inputs = GENERATE(128, 129, 133, 191, 192, 197, 256, 289, 512);
  const int centre = GENERATE(0, 128);
  Random random;
  Problem problem = mild_problem(random, rows, random.between(128, 145), inputs, centre);
  for (int planted = 0; planted < 3; ++planted) {
    const Lane lane(random, problem);
    const int sign = random.chance(0.5) ? 1 : -1;
    for (size_t pair = 0; pair < 3; ++pair) {
      const auto high = static_cast<int>(random.between(220, 255));
      if (random.chance(0.5)) {
        lane.set(problem, pair, {high, high}, {sign * 127, sign});
      } else {
        lane.set(problem, pair, {255 - high, high}, {-sign * 127, sign * 127});
      }
    }
  }
  CHECK(check_product(problem));
}

TEST_CASE("Runs are exact on both sides of the largest sum that int16 holds") {
  if (!isa_supported(Isa::kAvx2)) SKIP("this CPU has no AVX2");
  const auto [centre, side] = GENERATE(std::pair(0, 1), std::pair(128, 1), std::pair(128, -1));
  const int total = GENERATE(255, 256, 257), sign = GENERATE(1, -1);  // the sum is 128 times this
  Random random;
  for (int trial = 0; trial < 8; ++trial) {
    Problem problem = mild_problem(random, 8, 128, 132, centre);
    const Lane lane(random, problem);
    const auto first = static_cast<int>(random.between(70, 127)),
               second = static_cast<int>(random.between(70, 127));
    const std::array spans = {first, second, total - first - second};
    for (size_t pair = 0; pair < 3; ++pair) {
      const int byte = centre + side * spans.at(pair);
      lane.set(problem, pair, {byte, byte}, {sign * 64, sign * 64});
    }
    CHECK(check_product(problem));
  }
}

TEST_CASE("Runs leave rows with too many outliers to the tiles") {
  if (!isa_supported(Isa::kAvx2)) SKIP("this CPU has no AVX2");
  const size_t mild_rows = GENERATE(0, 30);
  Random random;
  Problem problem = mild_problem(random, 40, 130, 192, 128);
  for (size_t i = mild_rows * problem.inputs; i < problem.bytes.size(); ++i) problem.bytes[i] = i % 2 * 255;
  CHECK_FALSE(check_product(problem));
}

TEST_CASE("Runs list no more outliers than their memory holds") {
  if (!isa_supported(Isa::kAvx2)) SKIP("this CPU has no AVX2");
  constexpr size_t kInputs = 132, kRoom = prepared_panel_bytes(kInputs) / 8 - 1;
  const size_t rows = GENERATE_COPY(kRoom, kRoom + 1);
  Random random;
  Problem problem = mild_problem(random, rows, 128, kInputs, 128);
  for (size_t row = 1; row <= rows; ++row) {  // each row's last quad is an outlier
    std::ranges::copy(std::array<uint8_t, 2>{0, 255}, &problem.bytes[row * kInputs - 2]);
    problem.bytes[row * kInputs - kInputs / 3 - 1] = 100;
  }
  CHECK(check_product(problem) == (rows == kRoom));
}

}  // namespace
}  // namespace enc8::testing
