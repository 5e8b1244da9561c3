// What must hold bit for bit, and the corners of the arithmetic.

#include <cmath>
#include <limits>

#include "reference/reference.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

constexpr size_t kWidth = 32, kTokens = 80;
constexpr Config kLayer = {.width = kWidth, .heads = 2, .hidden = 96, .layers = 2};

struct Features {
  Features(Random& random, size_t batch_size, size_t token_count)
      : batch(batch_size),
        tokens(token_count),
        src(random.normal(batch * tokens * kWidth)),
        pos(random.normal(src.size())) {}

  Inputs inputs() const {
    return {.src = {src, {batch, tokens, kWidth}},
            .pos = {pos, {batch, tokens, kWidth}},
            .layout = Layout::kBatchFirst};
  }

  size_t batch, tokens;
  std::vector<float> src, pos;
};

template <class Vector>
auto rows(Vector& values, size_t first, size_t count = 1) {
  return std::span(values).subspan(first * kWidth, count * kWidth);
}

bool all_zero(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return value == 0; });
}

TEST_CASE("Padding, wherever it is and whatever it holds, changes no bit of the other rows") {
  ON_EVERY_ISA;
  Random random;
  const Converted model = convert_weights(kLayer, random_weights(kLayer, random), GENERATE(8, 7));
  Runner runner(model.file.bytes(), {1, 2 * kTokens}, {isa});
  const Features plain(random, 1, kTokens);
  const std::vector<float> expected = runner.run(plain.inputs());

  const std::pair<size_t, size_t> placements[] = {
      {0, 1}, {kTokens, 1}, {0, 2}};  // trailing, leading, interleaved
  for (const auto& [first, step] : placements) {
    for (const float filler : {0.0f, 1e10f, 1e30f, INFINITY, NAN}) {
      CAPTURE(first, step, filler);
      Features padded(random, 1, 2 * kTokens);
      std::vector<uint8_t> padding(2 * kTokens, 1);
      std::ranges::fill(padded.src, filler);
      std::ranges::fill(padded.pos, filler);
      for (size_t i = 0; i < kTokens; ++i) {
        std::ranges::copy(rows(plain.src, i), rows(padded.src, first + i * step).begin());
        std::ranges::copy(rows(plain.pos, i), rows(padded.pos, first + i * step).begin());
        padding[first + i * step] = 0;
      }
      Inputs inputs = padded.inputs();
      inputs.key_padding_mask = {padding, {1, 2 * kTokens}};

      const std::vector<float> out = runner.run(inputs);
      std::vector<float> kept, rest;
      for (size_t i = 0; i < 2 * kTokens; ++i)
        std::ranges::copy(rows(out, i), std::back_inserter(padding[i] ? rest : kept));
      CHECK(same_bits(kept, expected));
      CHECK(all_zero(rest) == !(filler <= 1e10f));
      CHECK(std::ranges::all_of(rest, [](float value) { return std::isfinite(value); }));
    }
  }
}

TEST_CASE("Every float that hides a key does just what a flag does, however large the key") {
  ON_EVERY_ISA;
  Random random;
  const Converted model = convert_weights(kLayer, random_weights(kLayer, random), GENERATE(8, 7));
  Runner runner(model.file.bytes(), {1, kTokens}, {isa});
  Features features(random, 1, kTokens);
  std::vector<uint8_t> flags(kTokens * kTokens);
  for (size_t query = 0; query < kTokens; ++query) flags[query * kTokens] = 1;
  Inputs inputs = features.inputs();
  inputs.src_mask = {flags, {kTokens, kTokens}};
  const std::vector<float> expected = runner.run(inputs);

  for (float& value : rows(features.src, 0)) value *= 1e15f;
  for (const float hiding : {-INFINITY, std::numeric_limits<float>::lowest(), -1e9f, -1e4f}) {
    std::vector<float> addends(flags.size());
    std::ranges::transform(flags, addends.begin(), [&](uint8_t flag) { return flag ? hiding : 0; });
    inputs.src_mask = {addends, {kTokens, kTokens}};
    const std::vector<float> out = runner.run(inputs);
    CHECK(same_bits(rows(out, 1, kTokens - 1), rows(expected, 1, kTokens - 1)));
  }
}

TEST_CASE("Under a causal mask, later tokens change no bit of earlier rows") {
  ON_EVERY_ISA;
  Random random;
  const Converted model = convert_weights(kLayer, random_weights(kLayer, random), GENERATE(8, 7));
  Runner runner(model.file.bytes(), {1, 200}, {isa});
  Features features(random, 1, 200);
  const auto run = [&] {
    Inputs inputs = features.inputs();
    inputs.causal = true;
    return runner.run(inputs);
  };
  const std::vector<float> expected = run();
  for (const size_t changed : {199, 130, 64, 63, 1}) {
    for (float& value : rows(features.src, changed)) value *= 1000;
    std::vector<float> out = run();
    CHECK(same_bits(rows(out, 0, changed), rows(expected, 0, changed)));
    CHECK(!same_bits(rows(out, changed), rows(expected, changed)));

    features.tokens = changed;
    features.src.resize(changed * kWidth);
    features.pos.resize(changed * kWidth);
    out = run();
    CHECK(same_bits(out, rows(expected, 0, changed)));
  }
}

TEST_CASE("A sample has the same bits alone, in a batch, beside a huge one and on any threads", "[threads]") {
  ON_EVERY_ISA;
  Random random;
  const Converted model = convert_weights(kLayer, random_weights(kLayer, random), GENERATE(8, 7));
  Features batch(random, 8, kTokens), alone(random, 1, kTokens);
  std::ranges::copy(alone.src, rows(batch.src, 3 * kTokens).begin());
  std::ranges::copy(alone.pos, rows(batch.pos, 3 * kTokens).begin());
  for (float& value : rows(batch.src, 2 * kTokens, kTokens)) value *= 1000;
  std::vector<uint8_t> padding(8 * kTokens);
  std::fill_n(&padding[4 * kTokens], kTokens, 1);
  Inputs inputs = batch.inputs();
  inputs.key_padding_mask = {padding, {8, kTokens}};

  const std::vector<float> expected = Runner(model.file.bytes(), {1, kTokens}, {isa}).run(alone.inputs());
  for (size_t threads = 1; threads <= 4; ++threads) {
    const std::vector<float> out = Runner(model.file.bytes(), {8, kTokens, threads}, {isa}).run(inputs);
    CHECK(same_bits(rows(out, 3 * kTokens, kTokens), expected));
  }
}

TEST_CASE("A batch whose keys do not all fit at once gives each sample its own bits", "[threads]") {
  constexpr size_t kBatch = 7, kLongest = 200;
  Random random;
  const Converted model = convert_weights(kLayer, random_weights(kLayer, random));
  Features batch(random, kBatch, kLongest);
  const std::array<size_t, kBatch> lengths = {200, 200, 0, 65, 200, 129, 3};
  std::vector<uint8_t> padding(kBatch * kLongest, 1);
  for (size_t i = 0; i < kBatch; ++i) std::fill_n(&padding[i * kLongest], lengths[i], 0);
  Inputs inputs = batch.inputs();
  inputs.key_padding_mask = {padding, {kBatch, kLongest}};
  inputs.skip_padded_rows = GENERATE(false, true);
  const size_t threads = GENERATE(1, 2);
  std::vector<float> out = Runner(model.file.bytes(), {kBatch, kLongest, threads}).run(inputs);

  for (size_t i = 0; i < kBatch; ++i) {
    if (lengths[i] == 0) continue;
    CAPTURE(i);
    Features alone(random, 1, lengths[i]);
    std::ranges::copy(rows(batch.src, i * kLongest, lengths[i]), alone.src.begin());
    std::ranges::copy(rows(batch.pos, i * kLongest, lengths[i]), alone.pos.begin());
    CHECK(same_bits(rows(out, i * kLongest, lengths[i]),
                    Runner(model.file.bytes(), {1, kLongest}).run(alone.inputs())));
  }
}

TEST_CASE("Skipping ReLU's zeros changes nothing, where sparse and dense rows are mixed") {
  ON_EVERY_ISA;
  Random random;
  Arrays weights = random_weights(kLayer, random);
  const float shift = GENERATE(0.0f, 0.7f, 1.1f, 1.5f, 100.0f);
  for (float& bias : weights["layers.1.linear1.bias"].values) bias -= shift;
  const Converted model = convert_weights(kLayer, weights, GENERATE(8, 7));
  const Features features(random, 1, kTokens);
  const std::vector<float> dense =
      Runner(model.file.bytes(), {1, kTokens}, {isa, false}).run(features.inputs());
  const std::vector<float> sparse =
      Runner(model.file.bytes(), {1, kTokens}, {isa, true}).run(features.inputs());
  // Their int32 sums are equal; XNNPACK may round the last float differently.
  CHECK(tools::measure_accuracy(sparse, dense, kWidth).largest_error < 1e-5);
}

TEST_CASE("All-zero tokens, weight rows, columns and matrices are finite and right") {
  ON_EVERY_ISA;
  Random random;
  Arrays weights = random_weights(kLayer, random);
  for (auto& [name, array] : weights) {
    for (size_t i = 0; array.shape.size() == 2 && i < array.values.size(); ++i) {
      if (i % array.shape[1] == 3 || i / array.shape[1] % kWidth == 5) array.values[i] = 0;
    }
  }
  std::ranges::fill(weights["layers.1.self_attn.in_proj_weight"].values, 0.0f);
  const Converted model = convert_weights(kLayer, weights);
  Features features(random, 1, 7);
  std::ranges::fill(rows(features.src, 2), 0.0f);
  std::ranges::fill(rows(features.pos, 2), 0.0f);
  check_close(Runner(model.file.bytes(), {1, 7}, {isa}).run(features.inputs()),
              tools::run_reference(model.source, features.inputs()).output, kWidth);
}

// Each setting must match its own reference, and miss the other's.
void check_told_apart(const Config& first, const Config& second, const Arrays& weights,
                      const Inputs& inputs) {
  const Converted models[] = {convert_weights(first, weights), convert_weights(second, weights)};
  for (size_t i = 0; i < 2; ++i) {
    const std::vector<float> out = Runner(models[i].file.bytes(), {1, kTokens}).run(inputs);
    check_close(out, tools::run_reference(models[i].source, inputs).output, kWidth);
    CHECK(tools::measure_accuracy(out, tools::run_reference(models[1 - i].source, inputs).output, kWidth)
              .median_snr < kWorstFloor);
  }
}

TEST_CASE("Two epsilons are told apart, and so are the two GELUs") {
  Random random;
  Config first =
             {.width = kWidth, .heads = 2, .hidden = 96, .layers = 1, .pre_norm = true, .epsilon = 1e-12f},
         second = first;
  Arrays weights = random_weights(first, random);
  Features features(random, 1, kTokens);
  for (float& value : features.src) value *= 1e-4f;
  second.epsilon = 1e-5f;
  check_told_apart(first, second, weights, features.inputs());

  // Near -4, one GELU is nearly twice the other.
  second = first;
  first.activation = Activation::kGelu;
  second.activation = Activation::kGeluTanh;
  std::ranges::fill(weights["layers.0.linear1.bias"].values, -4.0f);
  for (float& weight : weights["layers.0.linear1.weight"].values) weight /= 10;
  for (float& weight : weights["layers.0.linear2.weight"].values) weight *= 1e6f;
  check_told_apart(first, second, weights, features.inputs());
}

}  // namespace
}  // namespace enc8::testing
