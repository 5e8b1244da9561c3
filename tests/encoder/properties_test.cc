// Random configs, shapes, masks, limits and thread counts.

#include <cmath>

#include "reference/reference.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

Config random_config(Random& random) {
  const size_t heads = random.between(1, 5);
  return {.width = heads * random.between(15 / heads + 1, 40),
          .heads = heads,
          .hidden = random.between(8, 140),
          .layers = random.between(1, 2),
          .activation = static_cast<Activation>(random.between(0, 2)),
          .pre_norm = random.chance(0.5),
          .final_norm = random.chance(0.5)};
}

// Batch first. Masks are 4-D, with each axis either full or broadcast.
Case random_case(Random& random, const Config& config, size_t batch, size_t tokens) {
  Case example;
  Arrays& arrays = example.arrays;
  const auto add = [&](const char* name, const std::vector<size_t>& shape, auto value) {
    arrays[name] = {shape, random.normal(Shape(std::span(shape)).count())};
    std::ranges::transform(arrays[name].values, arrays[name].values.begin(), value);
  };
  const auto some_axes = [&] {
    std::vector<size_t> shape = {batch, config.heads, tokens, tokens};
    for (size_t& size : shape) size = random.chance(0.3) ? 1 : size;
    return shape;
  };
  const auto flag = [](float normal) { return normal > 0.5f; };
  const auto addend = [](float normal) { return normal > 1 ? -INFINITY : normal; };

  add("src", {batch, tokens, config.width}, std::identity());
  arrays["batch_first"] = {};
  if (random.chance(0.5)) add("pos", {random.chance(0.5) ? batch : 1, tokens, config.width}, std::identity());
  if (random.chance(0.3)) arrays["causal"] = {};
  if (random.chance(0.5))
    random.chance(0.5) ? add("key_padding_flags", {batch, tokens}, flag)
                       : add("key_padding_addends", {batch, tokens}, addend);
  if (random.chance(0.4))
    random.chance(0.5) ? add("src_flags", some_axes(), flag) : add("src_addends", some_axes(), addend);
  if (random.chance(0.4)) add("attention_mask", some_axes(), std::not_fn(flag));
  return example;
}

Case one_sample(const Case& whole, size_t index) {
  Case example;
  example.arrays = whole.arrays;
  for (auto& [name, array] : example.arrays) {
    if (array.shape.empty() || array.shape[0] == 1) continue;
    const std::span<const float> sample =
        std::span(whole[name]).subspan(index * (array.values.size() / array.shape[0]));
    array.values.assign(sample.data(), sample.data() + array.values.size() / array.shape[0]);
    array.shape[0] = 1;
  }
  return example;
}

TEST_CASE("Any run is close to FP32, and its bits depend on nothing but each sample", "[threads]") {
  Random random;
  const std::vector<Isa> isas = supported_isas();
  for (size_t trial = 0; trial < (on_emulated_cpu() ? 12 * isas.size() : 60); ++trial) {
    const Config config = random_config(random);
    const size_t batch = random.between(1, 3), tokens = random.between(1, random.chance(0.3) ? 150 : 20);
    Options options = {isas[trial % isas.size()], random.chance(0.8), random.chance(0.5)};
    CAPTURE(trial, config.width, config.heads, config.hidden, batch, tokens, isa_name(options.isa));
    const Converted model = convert_weights(config, random_weights(config, random));
    Case example = random_case(random, config, batch, tokens);
    Inputs inputs = example.inputs();

    Runner tight(model.file.bytes(), {batch, tokens}, options);
    std::vector<float> out = tight.run(inputs);
    const tools::ReferenceStates expected = tools::run_reference(model.source, inputs);
    check_close(out, expected.output, config.width);

    options.in_place = !options.in_place;
    Runner spacious(model.file.bytes(),
                    {batch + random.between(0, 2), tokens + random.between(0, 100), random.between(1, 5)},
                    options);
    CHECK(same_bits(spacious.run(inputs), out));

    const size_t index = random.between(0, batch - 1), count = tokens * config.width;
    CHECK(same_bits(spacious.run(one_sample(example, index).inputs()),
                    std::span(out).subspan(index * count, count)));

    inputs.skip_padded_rows = true;
    for (size_t i = 0; i < out.size(); ++i) out[i] = expected.padding[i / config.width] ? 0 : out[i];
    CHECK(same_bits(spacious.run(inputs), out));
  }
}

}  // namespace
}  // namespace enc8::testing
