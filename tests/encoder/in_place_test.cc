#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

TEST_CASE("In place, a file that ends at an unmapped page gives the bits of a copy") {
  ON_EVERY_ISA;
  const std::string name = GENERATE(from_range(kFixtures));
  CAPTURE(name);
  const Converted model = fixture(name);
  const Guarded<std::byte> file(model.file.bytes(), Model::kInPlaceAlignment);
  Case example = fixture_cases(name).rbegin()->second;
  const std::vector<float> out =
      Runner(file.span(), limits_for(model), {.isa = isa, .in_place = true}).run(example.inputs());
  check_close(out, example["expected"], model.source.config.width);
  CHECK(same_bits(out, Runner(file.span(), limits_for(model), {isa}).run(example.inputs())));
  CHECK(std::ranges::equal(file.span(), model.file.bytes()));
}

// A fixture is so small that chance moves its own loss by 2 dB, so the loss is held on average. That of a
// trained model is held in minilm_test.cc.
TEST_CASE("A 7-bit file runs in place with the bits of a copy, and has at most 6 dB more noise") {
  const std::vector<Isa> isas = supported_isas();
  std::vector<double> mean_losses(isas.size());
  for (const std::string& name : kFixtures) {
    const Converted model = fixture(name, 7);
    const tools::ModelFile wide = tools::convert(model.source);
    const Guarded<std::byte> file(model.file.bytes(), Model::kInPlaceAlignment);
    Case example = fixture_cases(name).rbegin()->second;
    const auto snr = [&](const std::vector<float>& values) {
      return tools::measure_accuracy(values, example["expected"], model.source.config.width).median_snr;
    };
    for (size_t i = 0; i < isas.size(); ++i) {
      INFO(name << " on " << isa_name(isas[i]));
      Runner in_place(file.span(), limits_for(model), {.isa = isas[i], .in_place = true});
      Runner eight_bits(wide.bytes(), limits_for(model), {isas[i]});
      CHECK(in_place.model.config().bits == 7);
      CHECK(eight_bits.model.config().bits == 8);
      const std::vector<float> out = in_place.run(example.inputs());
      CHECK(same_bits(out, Runner(file.span(), limits_for(model), {isas[i]}).run(example.inputs())));
      CHECK(snr(out) >= kMedianFloor - 6);
      mean_losses[i] +=
          (snr(eight_bits.run(example.inputs())) - snr(out)) / static_cast<double>(kFixtures.size());
    }
  }
  CHECK(std::ranges::max(mean_losses) <= 6);
}

TEST_CASE("In place, the encoder's arena does not grow with the weights") {
  ON_EVERY_ISA;
  Random random;
  const size_t bits = GENERATE(8, 7);
  const auto bytes_for = [&](size_t width) {
    const Config config = {.width = width, .heads = 2, .hidden = 2 * width, .layers = 2};
    const Converted converted = convert_weights(config, random_weights(config, random), bits);
    return value_of(
        Encoder::bytes_needed(value_of(Model::open(converted.file.bytes())), {.isa = isa, .in_place = true}));
  };
  CHECK(bytes_for(64) == bytes_for(8));
  CHECK(bytes_for(8) < 4096);
}

TEST_CASE("Bytes that are aligned to 8 open and can be copied, but cannot run in place") {
  const Converted converted = fixture("post-relu");
  const std::span<const std::byte> bytes = converted.file.bytes();
  const size_t offset = GENERATE(8, 16, 32);
  const Guarded<std::byte> buffer(offset + bytes.size(), Model::kInPlaceAlignment);
  std::ranges::copy(bytes, buffer.data() + offset);
  Runner runner(buffer.span().subspan(offset), limits_for(converted));
  Case example = fixture_cases("post-relu").begin()->second;
  check_close(runner.run(example.inputs()), example["expected"], 32);

  std::vector<std::byte> memory(size_t{1} << 16);
  Arena arena(memory);
  check_fails(Encoder::prepare(runner.model, arena, {.in_place = true}).status(), Code::kBadArgument,
              "aligned to 64");
  CHECK(arena.remaining() == memory.size());
}

TEST_CASE("A file without the weights that skip zeros is smaller, and gives the same bits") {
  ON_EVERY_ISA;
  const size_t bits = GENERATE(8, 7);
  const Converted full = fixture("post-relu", bits);
  const tools::ModelFile lean = tools::convert(full.source, {.skip_zeros = false, .bits = bits});
  CHECK(lean.bytes().size() < full.file.bytes().size());
  Case example = fixture_cases("post-relu").begin()->second;
  const Options options = {.isa = isa, .in_place = GENERATE(false, true)};
  CHECK(same_bits(Runner(lean.bytes(), limits_for(full), options).run(example.inputs()),
                  Runner(full.file.bytes(), limits_for(full), options).run(example.inputs())));
}

}  // namespace
}  // namespace enc8::testing
