#include "products.h"

#include <numeric>

#include "kernels/xnnpack.h"
#include "support/random.h"

namespace enc8::testing {
namespace {

using namespace detail;

Problem random_problem(Random& random, size_t rows, size_t outputs, size_t inputs) {
  Problem problem = {rows,
                     outputs,
                     inputs,
                     random.integers<uint8_t>(rows * inputs, 0, 255),
                     random.integers<uint8_t>(rows, 0, 255),
                     random.integers<int8_t>(outputs * inputs, -127, 127)};
  for (size_t i = 0; i < problem.weights.size(); ++i) {
    int8_t& weight = problem.weights[i];
    if (i % inputs % 2 == 1 && std::abs(weight + problem.weights[i - 1]) > 128)
      weight = static_cast<int8_t>(-weight);
  }
  return problem;
}

std::vector<float> multiply(const GemmKernel& kernel, const Problem& problem, const PlainMatrix& matrix,
                            float row_scale = 1) {
  const Guarded<std::byte> panels(kernel.packing.bytes(problem.outputs, problem.inputs), 64);
  return problem.multiply(kernel, pack(kernel.packing, matrix, panels.data()), row_scale);
}

void check_dense(const KernelSet& set, const Problem& problem) {
  CAPTURE(problem.rows, problem.outputs, problem.inputs);
  const std::vector<float> results = multiply(*set.gemm, problem, problem.matrix());
  CHECK(same_bits(results, problem.exact()));
  if (const GemmKernel replaced = xnnpack::replaced_on(set.isa); replaced.multiply)
    CHECK(same_bits(results, multiply(replaced, problem, problem.matrix())));
}

TEST_CASE("Dense products are exact around every tile size, and ours equal XNNPACK's") {
  ON_EVERY_KERNEL_SET;
  Random random;
  for (size_t rows = 1; rows <= 21; ++rows) check_dense(set, random_problem(random, rows, 17, 9));
  for (size_t rows = 17; rows <= 43; ++rows) check_dense(set, random_problem(random, rows, 33, 515));
  for (const size_t size : kAwkwardSizes) {
    check_dense(set, random_problem(random, 7, size, 24));
    check_dense(set, random_problem(random, 23, size, 8));
    check_dense(set, random_problem(random, 7, 20, size));
    check_dense(set, random_problem(random, 5, size, size));
  }
}

#if defined(__aarch64__)
TEST_CASE("A thread that moves between big and little cores gets the same bits") {
  if (!isa_supported(Isa::kNeonDot)) SKIP("this CPU has no dot product");
  Random random;
  for (const size_t inputs : kAwkwardSizes) {
    const Problem problem = random_problem(random, random.between(1, 9), random.between(1, 40), inputs);
    const std::vector<float> scales = random.normal(problem.outputs), bias = random.normal(problem.outputs);
    const PlainMatrix matrix = {problem.weights.data(), scales.data(), bias.data(), problem.outputs, inputs};
    CHECK(same_bits(multiply(xnnpack::kNeonDotCortexA55, problem, matrix, 0.0123f),
                    multiply(xnnpack::kNeonDotOutOfOrder, problem, matrix, 0.0123f)));
  }
}
#endif

// Threads write the others meanwhile.
TEST_CASE("A product with some of the outputs writes those alone") {
  ON_EVERY_KERNEL_SET;
  constexpr size_t kOutputs = 128, kFirst = 16, kInputs = 12;
  const size_t rows = GENERATE(3, 11, 23), count = GENERATE(16, 48, 80);
  Random random;
  const Problem problem = random_problem(random, rows, kOutputs, kInputs);
  const GemmKernel& kernel = *set.gemm;
  const Guarded<std::byte> panels(kernel.packing.bytes(kOutputs, kInputs), 64);
  const PackedMatrix whole = pack(kernel.packing, problem.matrix(), panels.data());
  std::vector<float> expected = problem.exact();
  for (size_t row = 0; row < rows; ++row) {
    float* const results = &expected[row * kOutputs];
    std::fill(std::copy_n(results + kFirst, count, results), results + kOutputs, Problem::kUnwritten);
  }
  CHECK(same_bits(problem.multiply(kernel, some_outputs(kernel, whole, kFirst, count)), expected));
}

TEST_CASE("Extreme weights and activations saturate nothing") {
  ON_EVERY_KERNEL_SET;
  const size_t depth = GENERATE(2048, 49152);  // the second is the deepest that a model may have
  const std::array<int8_t, 2> pairs[] = {{127, 1}, {64, 64}, {-127, -1}, {-64, -64}, {127, -127}, {0, 127}};
  Problem problem = {4, std::size(pairs), depth, {}, {0, 255, 0, 255}, {}};
  for (const int value : {255, 255, 0, 0}) problem.bytes.insert(problem.bytes.end(), depth, value);
  for (const auto& pair : pairs) {
    for (size_t i = 0; i < depth; ++i) problem.weights.push_back(pair.at(i % 2));
  }
  check_dense(set, problem);
}

TEST_CASE("Dense products apply scales and biases") {
  ON_EVERY_KERNEL_SET;
  Random random;
  const Problem problem = random_problem(random, 3, 70, 10);
  std::vector<float> scales(70), bias(70), expected = problem.exact();
  std::iota(scales.begin(), scales.end(), 1.0f);
  std::iota(bias.begin(), bias.end(), -30.0f);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = expected[i] / 2 * scales[i % 70] + bias[i % 70];
  const PlainMatrix matrix = {problem.weights.data(), scales.data(), bias.data(), 70, 10};
  CHECK_THAT(multiply(*set.gemm, problem, matrix, 0.5f), Catch::Matchers::Approx(expected).epsilon(1e-6));
}

void check_sparse(const KernelSet& set, const Problem& problem) {
  CAPTURE(problem.outputs, problem.inputs);
  const SparseKernel kernel = set.sparse;
  const size_t stride = SparseMatrix::stride_for(problem.outputs);
  const Guarded<int8_t> weights(problem.inputs * stride);
  const Guarded<float> ones(std::vector<float>(stride, 1)), zeros(std::vector<float>(stride, 0)), out(stride);
  pack_sparse(problem.matrix(), weights.data());

  std::vector<uint16_t> indices;
  std::vector<uint8_t> values;
  for (size_t i = 0; i < problem.inputs; ++i) {
    if (problem.bytes[i] == 0) continue;
    indices.push_back(i);
    values.push_back(problem.bytes[i]);
  }
  indices.resize(round_up(indices.size() + 1, SparseRow::kGroup));
  values.resize(indices.size());
  kernel.multiply({indices.data(), values.data(), indices.size(), 1},
                  {weights.data(), ones.data(), zeros.data(), stride}, out.data());
  CHECK(same_bits(out.span().first(problem.outputs), problem.exact()));
  CHECK(same_bits(out.span().first(problem.outputs), multiply(xnnpack::kScalar, problem, problem.matrix())));
}

TEST_CASE("The sparse product is exact, and equals XNNPACK's dense one") {
  ON_EVERY_KERNEL_SET;
  Random random;
  const int top = set.sparse.top;
  for (const size_t outputs : {1, 7, 63, 64, 65, 256, 321}) {
    for (const size_t inputs : {1, 5, 64, 130}) {
      Problem problem = random_problem(random, 1, outputs, inputs);
      problem.zero_points = {0};
      for (uint8_t& byte : problem.bytes) byte = random.chance(0.3) ? byte % (top + 1) : 0;
      check_sparse(set, problem);
    }
  }
  // It pairs any two inputs, so the bound on neighbouring weights is no help.
  for (const int weight : {127, -127}) {
    check_sparse(set, {1,
                       3,
                       2048,
                       std::vector<uint8_t>(2048, top),
                       {0},
                       std::vector<int8_t>(size_t{3} * 2048, static_cast<int8_t>(weight))});
  }
}

}  // namespace
}  // namespace enc8::testing
