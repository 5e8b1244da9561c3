// The product in int16 runs, which AMD's cores take for many rows.

#include "products.h"
#include "support/random.h"

namespace enc8::testing {
namespace {

using namespace detail;

constexpr size_t kRunInputs = 16;

// So small that no sum wraps around, and no run is a suspect.
Problem mild_problem(Random& random, size_t rows, size_t outputs, size_t inputs, int centre) {
  Problem problem = {rows,
                     outputs,
                     inputs,
                     random.integers<uint8_t>(rows * inputs, std::max(centre - 30, 0), centre + 30),
                     random.integers<uint8_t>(rows, 1, 255),
                     random.integers<int8_t>(outputs * inputs, -15, 15)};
  problem.zero_points[0] = static_cast<uint8_t>(centre);
  return problem;
}

// Sets the 8 bytes and the 8 weights that meet in one int16 lane.
struct Lane {
  void fill(Problem& problem, size_t n, int byte, int weight) const {
    const size_t input = run * kRunInputs + n / 2 * 4 + 2 * half + n % 2;
    problem.bytes[row * problem.inputs + input] = static_cast<uint8_t>(byte);
    problem.weights[output * problem.inputs + input] = static_cast<int8_t>(weight);
  }

  size_t row, output, run, half;
};

Lane any_lane(Random& random, const Problem& problem) {
  return {random.between(0, problem.rows - 1), random.between(0, problem.outputs - 1),
          random.between(0, problem.inputs / kRunInputs - 1), random.between(0, 1)};
}

// Checks the whole product, and the outputs that runs have done. Returns how many those are.
size_t check_product(const Problem& problem) {
  CAPTURE(problem.rows, problem.outputs, problem.inputs, problem.zero_points[0]);
  const Guarded<std::byte> panels(kFilePacking.bytes(problem.outputs, problem.inputs), 64);
  const PackedMatrix matrix = pack(kFilePacking, problem.matrix(), panels.data());
  std::vector<float> expected = problem.exact();
  CHECK(same_bits(problem.multiply(avx2::kGemm, matrix), expected));

  static size_t done = 0;
  GemmKernel only_runs = avx2::kGemm;
  only_runs.multiply = [](const GemmJob& job) { done = avx2::multiply_in_runs(job); };
  const std::vector<float> results = problem.multiply(only_runs, matrix);
  for (size_t i = 0; i < expected.size(); ++i) {
    if (i % problem.outputs >= done) expected[i] = Problem::kUnwritten;
  }
  CHECK(same_bits(results, expected));
  return done;
}

TEST_CASE("Runs repair every sum that wraps around, in any row and lane") {
  if (!isa_supported(Isa::kAvx2)) SKIP("this CPU has no AVX2");
  const size_t rows = GENERATE(24, 31, 32, 33, 65, 128), outputs = GENERATE(128, 137);
  const int centre = GENERATE(0, 128);
  Random random;
  Problem problem = mild_problem(random, rows, outputs, 9 * kRunInputs, centre);
  // One row's bytes and one output's weights point the same way, or opposite ways, with dot products from
  // just within int16 to nearly four times beyond it.
  for (int planted = 0; planted < 6; ++planted) {
    const Lane lane = any_lane(random, problem);
    const int sign = random.chance(0.5) ? 1 : -1;
    const int size = static_cast<int>(random.between(60, 127));
    for (size_t n = 0; n < 8; ++n) {
      const int side = centre != 0 && n % 2 == 1 ? -1 : 1;  // the weights' pairs must not saturate
      lane.fill(problem, n, centre + side * (centre == 0 ? 2 * size : size),
                sign * side * (centre == 0 ? size / 2 : size));
    }
  }
  CHECK(check_product(problem) == outputs);
}

TEST_CASE("Runs are exact on both sides of the largest sum that int16 holds") {
  if (!isa_supported(Isa::kAvx2)) SKIP("this CPU has no AVX2");
  const int centre = GENERATE(0, 128), sign = GENERATE(1, -1);
  Random random;
  for (int weight = 33; weight <= 64; ++weight) {
    for (const int byte : {4095 / weight, 4095 / weight + 1}) {  // eight products of 4,096 are too much
      Problem problem = mild_problem(random, 40, 128, kRunInputs, centre);
      const Lane lane = any_lane(random, problem);
      for (size_t n = 0; n < 8; ++n) lane.fill(problem, n, centre + byte, sign * weight);
      CHECK(check_product(problem) == 128);
    }
  }
}

TEST_CASE("Runs leave the outputs to tiles where most of them would need repair") {
  if (!isa_supported(Isa::kAvx2)) SKIP("this CPU has no AVX2");
  const size_t mild_outputs = GENERATE(0, 48);
  Random random;
  Problem problem = mild_problem(random, 40, 130, 4 * kRunInputs, 128);
  problem.bytes = random.integers<uint8_t>(problem.bytes.size(), 0, 255);
  for (size_t i = mild_outputs * problem.inputs; i < problem.weights.size(); ++i)
    problem.weights[i] = static_cast<int8_t>(i % 2 == 0 ? 127 : -127);
  CHECK(check_product(problem) == mild_outputs);
}

TEST_CASE("Runs take no inputs that end within a run") {
  if (!isa_supported(Isa::kAvx2)) SKIP("this CPU has no AVX2");
  Random random;
  CHECK(check_product(mild_problem(random, 40, 128, GENERATE(17, 20, 28), 128)) == 0);
}

}  // namespace
}  // namespace enc8::testing
