// Threads share out few tokens in other ways than many: by heads, and in a wide model by outputs. There,
// 7-bit weights also run on the 8-bit kernel.

#include "io/scratch.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

TEST_CASE("A wide model gives few tokens the same bits on any threads, and those that it gives many",
          "[threads]") {
  constexpr size_t kWide = 528, kMany = 33;
  // With 11 heads each is whole panels, and with 12 it is not. Every model this wide is slow to emulate.
  const auto [heads, activation, bits] = GENERATE(table<size_t, Activation, size_t>(
      {{11, Activation::kGelu, 7}, {12, Activation::kRelu, 7}, {11, Activation::kRelu, 8}}));
  const Config config = {
      .width = kWide, .heads = heads, .hidden = 584, .layers = 1, .activation = activation};
  Random random;
  const Converted model = convert_weights(config, random_weights(config, random), bits);
  const std::vector<float> src = random.normal(kMany * kWide);
  const ThreadPool pool = value_of(ThreadPool::create(3));
  // A causal mask makes the first rows independent of how many follow.
  const auto first = [&](size_t tokens) {
    return Inputs{.src = {std::span(src).first(tokens * kWide), {tokens, 1, kWide}}, .causal = true};
  };
  for (const Isa isa : supported_isas()) {
    const Options options = {.isa = isa, .in_place = random.chance(0.5)};
    const std::vector<float> many = Runner(model.file.bytes(), {1, kMany}, options).run(first(kMany));
    for (const auto& [tokens, threads] :
         {std::pair<size_t, size_t>{1, 2}, {8, 1}, {8, 3}, {16, 12}, {24, 3}, {24, 2}, {29, 2}}) {
      CAPTURE(isa_name(isa), options.in_place, tokens, threads);
      Runner runner(model.file.bytes(), {1, tokens, threads}, options, pool.executor());
      CHECK(same_bits(runner.run(first(tokens)), std::span(many).first(tokens * kWide)));
    }
  }
}

TEST_CASE("Threads that share out the heads give one thread's bits, and its errors", "[threads]") {
  constexpr size_t kHeads = 5, kFeatures = 16 * kHeads, kSamples = 3, kLength = 10;
  const Config config = {
      .width = kFeatures, .heads = kHeads, .hidden = 48, .layers = 2, .pre_norm = GENERATE(false, true)};
  Random random;
  const Converted model = convert_weights(config, random_weights(config, random), GENERATE(8, 7));
  std::vector<float> src = random.normal(kSamples * kLength * kFeatures);
  const std::vector<float> pos = random.normal(src.size()),
                           addends = random.normal(kSamples * kHeads * kLength * kLength);
  std::vector<uint8_t> padding(kSamples * kLength);
  std::fill_n(&padding[kLength - 3], kLength + 3, 1);  // the end of the first sample, and all of the second
  const Inputs plain = {.src = {src, {kLength, kSamples, kFeatures}}};
  Inputs masked = plain;
  masked.pos = {pos, plain.src.shape};
  masked.key_padding_mask = {padding, {kSamples, kLength}};
  masked.src_mask = {addends, {kSamples, kHeads, kLength, kLength}};

  for (const Isa isa : supported_isas()) {
    const size_t threads = random.between(2, kHeads + 1);
    const Options options = {.isa = isa, .in_place = random.chance(0.5)};
    CAPTURE(isa_name(isa), options.in_place, threads);
    Runner one(model.file.bytes(), {kSamples, kLength}, options);
    Runner several(model.file.bytes(), {kSamples, kLength, threads}, options);
    const float saved = std::exchange(src[(4 * kSamples + 2) * kFeatures], 1e30f);
    check_fails(several.attempt(masked, src.size()), Code::kNotFinite,
                "token 4 of sample 2 overflowed in layer 0");
    src[(4 * kSamples + 2) * kFeatures] = saved;
    CHECK(same_bits(several.run(plain), one.run(plain)));
    CHECK(same_bits(several.run(masked), one.run(masked)));
  }
}

TEST_CASE("Each head keeps its own rotation and relative bias on any thread", "[threads]") {
  const Converted model = fixture(GENERATE("modernbert", "t5-gated-gelu"), GENERATE(8, 7));
  Random random;
  const std::vector<int32_t> ids = random.integers<int32_t>(23, 4, 11);
  const Inputs inputs = {.ids = {ids, {1, ids.size()}}};
  for (const Isa isa : supported_isas()) {
    CAPTURE(isa_name(isa));
    CHECK(same_bits(Runner(model.file.bytes(), {1, ids.size(), 2}, {isa}).run(inputs),
                    Runner(model.file.bytes(), {1, ids.size()}, {isa}).run(inputs)));
  }
}

TEST_CASE("Threads that pass each other tokens as bytes give one thread's bits, with any padding",
          "[threads]") {
  const Converted model = fixture(GENERATE("t5-gated-gelu", "modernbert"), GENERATE(8, 7));
  REQUIRE(model.source.config.head_size % 16 == 0);
  Random random;
  constexpr size_t kLength = 10;
  const std::vector<int32_t> ids = random.integers<int32_t>(3 * kLength, 4, 11);
  std::vector<uint8_t> padding(ids.size());
  for (const size_t i : {0, 9, 17, 18, 19}) padding[i] = 1;
  const Inputs inputs = {.ids = {ids, {3, kLength}},
                         .key_padding_mask = {padding, {3, kLength}},
                         .skip_padded_rows = GENERATE(false, true)};
  const size_t threads = GENERATE(2, 3);
  CHECK(same_bits(Runner(model.file.bytes(), {3, kLength, threads}).run(inputs),
                  Runner(model.file.bytes(), {3, kLength}).run(inputs)));
}

TEST_CASE("An overflow in those bytes is charged to the layer that reads them", "[threads]") {
  const Scratch folder;
  std::filesystem::copy(fixture_folder("modernbert") / "config.json", folder.path());
  Arrays weights = read_arrays(fixture_folder("modernbert"));
  weights.at("model.layers.0.mlp.Wo.weight").values[0] = 1e30f;  // too much for the next norm's squares
  write_safetensors(folder / "model.safetensors", weights);
  const Converted model(tools::import_model(folder.path(), {}));
  REQUIRE(model.source.config.head_size % 16 == 0);
  const std::vector<int32_t> ids(20, 5);
  Runner runner(model.file.bytes(), {1, ids.size(), GENERATE(size_t{1}, size_t{2})});
  check_fails(runner.attempt({.ids = {ids, {1, ids.size()}}}, ids.size() * model.source.config.width),
              Code::kNotFinite, "token 0 of sample 0 overflowed in layer 1");
}

}  // namespace
}  // namespace enc8::testing
