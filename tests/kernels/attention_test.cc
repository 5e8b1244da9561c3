#include <cmath>

#include "kernels/kernel_set.h"
#include "reference/accuracy.h"
#include "support/memory.h"
#include "support/random.h"

namespace enc8::testing {
namespace {

using namespace detail;

struct Problem {
  std::vector<float> exact() const {
    std::vector<float> results;
    for (size_t query = 0; query < queries; ++query) {
      std::vector<double> weights(offsets.begin(), offsets.end());
      for (size_t i = 0; i < keys * size; ++i) weights[i / size] += double{q[query * size + i % size]} * k[i];
      const double top = std::ranges::max(weights);
      double total = 0;
      for (double& weight : weights) total += weight = std::exp2(weight - top);
      for (size_t i = 0; i < size; ++i) {
        double sum = bias[i];
        for (size_t key = 0; key < keys; ++key) sum += weights[key] / total * v[key * size + i];
        results.push_back(static_cast<float>(sum));
      }
    }
    return results;
  }

  size_t queries, keys, size;
  std::vector<float> q, k, v, bias, offsets;
};

Problem random_problem(Random& random, size_t queries, size_t keys, size_t size) {
  return {queries,
          keys,
          size,
          random.normal(queries * size, 2 / std::sqrt(static_cast<float>(size))),
          random.normal(keys * size),
          random.normal(keys * size),
          random.normal(size),
          std::vector<float>(keys)};
}

std::vector<float> attend(Isa isa, const Problem& problem) {
  const KernelSet kernels = kernels_for(isa);
  const size_t size = problem.size, stride = row_stride<float>(size),
               block_bytes = key_block_bytes(*kernels.gemm, size);
  const Guarded<std::byte> blocks(divide_up(problem.keys, kBlockKeys) * block_bytes);
  const Guarded<std::byte> scratch(attention_scratch_bytes(size), 64);
  const Guarded<float> rows(problem.queries * stride), bias(problem.bias);

  for (size_t key = 0; key < problem.keys; ++key) {
    auto& block = reinterpret_cast<KeyBlock&>(blocks[key / kBlockKeys * block_bytes]);
    const size_t slot = key % kBlockKeys, row = slot * KeyBlock::row_bytes(size);
    std::copy_n(&problem.k[key * size], size, rows.data());
    kernels.rows->quantize_heads(rows.data(), 1, size, {block.keys() + row}, {block.key_scales + slot});
    std::copy_n(&problem.v[key * size], size, rows.data());
    kernels.rows->quantize_heads(rows.data(), 1, size, {block.values(size) + row},
                                 {block.value_scales + slot});
    block.offsets[slot] = problem.offsets[key];
    if (slot + 1 == kBlockKeys || key + 1 == problem.keys)
      kernels.attention->seal(*kernels.gemm, slot + 1, size, block, scratch.data());
  }

  for (size_t i = 0; i < problem.queries; ++i) std::copy_n(&problem.q[i * size], size, &rows[i * stride]);
  const AttentionJob job = {
      {rows.data(), stride}, problem.queries, {blocks.data(), block_bytes}, problem.keys, size, bias.data()};
  kernels.attention->attend(*kernels.gemm, job, scratch.data());

  std::vector<float> results;
  for (size_t i = 0; i < problem.queries; ++i) {
    std::copy_n(&rows[i * stride], size, std::back_inserter(results));
    CHECK(std::isnan(rows[i * stride + size]));  // the next head's column
  }
  return results;
}

// Four roundings to 7 or 8 bits leave about 35 dB. The first kernel set runs on XNNPACK's scalar product.
void check_attention(Isa isa, const Problem& problem) {
  CAPTURE(problem.queries, problem.keys, problem.size);
  const std::vector<float> results = attend(isa, problem);
  CHECK(tools::measure_accuracy(results, problem.exact(), results.size()).median_snr > 30);
  CHECK(tools::measure_accuracy(results, attend(Isa::kScalar, problem), results.size()).median_snr > 30);
}

TEST_CASE("Attention is close to exact, and to attention on XNNPACK, around every tile size") {
  ON_EVERY_ISA;
  Random random;
  for (const size_t count : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 48, 49, 63, 64, 65, 129}) {
    check_attention(isa, random_problem(random, count, 20, 32));
    check_attention(isa, random_problem(random, 20, count, 32));
    check_attention(isa, random_problem(random, 20, 70, count));
  }
}

TEST_CASE("Attention follows scores that rise or fall by far from block to block") {
  ON_EVERY_ISA;
  Random random;
  for (const float slope : {-1000.0f, -20.0f, 5.0f, 17.0f, 1000.0f}) {
    Problem problem = random_problem(random, 20, 300, 16);
    for (size_t key = 0; key < problem.keys; ++key)
      problem.offsets[key] = slope * std::floor(static_cast<float>(key) / 64);
    check_attention(isa, problem);
  }
}

TEST_CASE("Attention saturates nothing, and weighs a value of zero like any other") {
  ON_EVERY_ISA;
  Problem problem = {2,
                     128,
                     64,
                     std::vector(128, 0.05f),
                     std::vector(8192, 1.0f),
                     std::vector(8192, 1.0f),
                     std::vector(64, 0.0f),
                     std::vector(128, 0.0f)};
  std::fill_n(problem.q.begin(), 64, -0.05f);
  std::fill_n(problem.k.begin(), 40 * 64, -1.0f);
  std::fill_n(problem.v.begin(), 20 * 64, -1.0f);
  std::fill_n(problem.v.rbegin(), 30 * 64, 0.0f);
  problem.bias.assign(64, 0.5f);
  check_attention(isa, problem);
}

}  // namespace
}  // namespace enc8::testing
