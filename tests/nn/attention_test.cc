// Attention as an operation of its own, on queries and keys from different sequences.

#include "nn/attention.h"

#include <cmath>

#include "convert/quantized_layer.h"
#include "support/random.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

using namespace detail;

// The heads together are wider than the model.
constexpr size_t kWidth = 32, kQueries = 5, kKeys = 70;
constexpr HeadSizes kHeads = {3, 16};

// A plain reference for y = weights @ x.
struct FloatWeights {
  std::vector<float> times(const float* x) const {
    std::vector<float> y(outputs);
    for (size_t i = 0; i < values.size(); ++i) y[i / inputs] += values[i] * x[i % inputs];
    return y;
  }

  size_t outputs, inputs;
  std::vector<float> values;
};

struct Weights {
  static FloatWeights make(Random& random, size_t outputs, size_t inputs) {
    return {outputs, inputs, random.normal(outputs * inputs, 1 / std::sqrt(static_cast<float>(inputs)))};
  }

  Random random;
  FloatWeights query = make(random, kHeads.width(), kWidth), key = make(random, kHeads.width(), kWidth),
               value = make(random, kHeads.width(), kWidth), out = make(random, kWidth, kHeads.width());
};

// `query` gives base-2 scores.
std::vector<float> reference(const Weights& weights, const float* x, const std::vector<float>& y,
                             const std::vector<float>& pos, std::span<const Token> keys) {
  const std::vector<float> query = weights.query.times(x);
  std::vector<float> sums(kHeads.width()), totals(kHeads.heads);
  for (const Token token : keys) {
    std::vector<float> placed(kWidth);
    for (size_t i = 0; i < kWidth; ++i)
      placed[i] = y[token.index * kWidth + i] + pos[token.index * kWidth + i];
    const std::vector<float> key = weights.key.times(placed.data()),
                             value = weights.value.times(&y[token.index * kWidth]);
    for (size_t head = 0, first = 0; head < kHeads.heads; ++head, first += kHeads.head_size) {
      float score = 0;
      for (size_t i = first; i < first + kHeads.head_size; ++i) score += query[i] * key[i];
      totals[head] += std::exp2(score);
      for (size_t i = first; i < first + kHeads.head_size; ++i) sums[i] += std::exp2(score) * value[i];
    }
  }
  for (size_t i = 0; i < sums.size(); ++i) sums[i] /= totals[i / kHeads.head_size];
  return weights.out.times(sums.data());
}

Linear pack_linear(const FloatWeights& weights, const KernelSet& kernels, MemoryPlan& memory) {
  tools::FloatLinear linear(weights.outputs, weights.inputs);
  linear.weights.values = weights.values;
  const tools::QuantizedLinear rounded = tools::quantize_linear(linear, tools::Feed::kOther);
  auto* panels = memory.array<std::byte>(kernels.gemm->packing.bytes(weights.outputs, weights.inputs));
  return {{memory.copy<float>(rounded.gains), rounded.transform.block},
          pack(kernels.gemm->packing,
               {rounded.weights.data(), rounded.scales.data(), nullptr, weights.outputs, weights.inputs},
               panels)};
}

TEST_CASE("Queries attend to the unpadded keys of another sequence") {
  ON_EVERY_ISA;
  const KernelSet& kernels = kernels_for(isa);
  Weights weights;
  for (float& weight : weights.query.values) weight /= 4;
  std::vector<float> x = weights.random.normal(kQueries * kWidth), y = weights.random.normal(kKeys * kWidth);
  const std::vector<float> pos = weights.random.normal(kKeys * kWidth), no_bias(kHeads.width());

  const Guarded<std::byte> buffer(size_t{1} << 19);
  MemoryPlan memory(buffer.span());
  const Attention attention = {
      pack_linear(weights.key, kernels, memory),   pack_linear(weights.value, kernels, memory),
      pack_linear(weights.query, kernels, memory), no_bias.data(),
      pack_linear(weights.out, kernels, memory),   kHeads};
  const ScratchPlan plan = {memory, kernels, kKeys};
  const AttentionScratch scratch(plan, kHeads);
  const LinearScratch linear(plan, kHeads.width());
  const Rows<float> rows = memory.padded_rows<float>(kKeys, kHeads.width());
  Worker worker = {kernels, kKeys};

  KeyStore keys(memory, kHeads, 1, kKeys);
  keys.list().start_sample(0);
  for (uint32_t i = 0; i < kKeys; ++i) {
    if (i % 20 != 3) keys.list().add({0, i});
  }
  const Sequence encoded = {kWidth, token_rows(y.data(), {1, kKeys}, kWidth),
                            token_rows(pos.data(), {1, kKeys}, kWidth)};
  const SublayerInput key_input(encoded, {keys.list().all()}, nullptr, rows, worker);
  quantize_input(attention, key_input, keys, linear, worker);
  store_keys(attention, key_input, {}, keys, rows, scratch, linear, worker);

  const std::array<Token, kQueries> queries = {{{0, 0}, {0, 1}, {0, 2}, {0, 3}, {0, 4}}};
  const Sequence decoded = {kWidth, token_rows(x.data(), {1, kQueries}, kWidth)};
  attend(attention, {decoded, {queries}, nullptr, rows, worker}, keys, {}, scratch, linear, worker);
  const auto result = [&](size_t i) { return scratch.heads[i]; };
  apply(attention.out, result, kQueries, rows, linear, worker, Stage::kOut);
  for (size_t i = 0; i < kQueries; ++i) {
    check_close({rows[i], kWidth}, reference(weights, &x[i * kWidth], y, pos, keys.list().all()), kWidth);
  }
}

}  // namespace
}  // namespace enc8::testing
