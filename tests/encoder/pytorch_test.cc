// The library, and the FP32 reference, against outputs that PyTorch and Hugging Face computed.

#include <cmath>

#include "enc8/positions.h"
#include "reference/reference.h"
#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

TEST_CASE("The FP32 reference is within 1e-4 of PyTorch") {
  const std::string name = GENERATE(from_range(kFixtures));
  const Converted model = fixture(name);
  for (auto& [title, example] : fixture_cases(name)) {
    INFO(name << ": " << title);
    const std::vector<float> output = tools::run_reference(model.source, example.inputs()).output;
    CHECK(tools::measure_accuracy(output, example["expected"], model.source.config.width).largest_error <
          1e-4);
  }
}

TEST_CASE("Every family, setting and mask matches PyTorch") {
  const std::string name = GENERATE(from_range(kFixtures));
  const Converted model = fixture(name);
  for (const Isa isa : supported_isas()) {
    Runner runner(model.file.bytes(), limits_for(model), {isa});
    for (auto& [title, example] : fixture_cases(name)) {
      INFO(name << ": " << title << " on " << isa_name(isa));
      check_close(runner.run(example.inputs()), example["expected"], model.source.config.width);
    }
  }
}

TEST_CASE("An inverted mask, or floats read as flags, would not pass for the right one") {
  const Converted model = fixture("post-relu");
  Runner runner(model.file.bytes(), limits_for(model));
  auto cases = fixture_cases("post-relu");
  for (float& flag : cases["square"].arrays["src_flags"].values) flag = 1 - flag;
  Arrays& zero_one = cases["zero_one_floats"].arrays;
  zero_one["src_flags"] = zero_one.extract("src_addends").mapped();
  for (Case* example : {&cases["square"], &cases["zero_one_floats"]}) {
    CHECK(tools::measure_accuracy(runner.run(example->inputs()), (*example)["expected"], 32).median_snr <
          kWorstFloor);
  }
}

TEST_CASE("Heads match Hugging Face's, whatever the padding holds") {
  const std::string name = GENERATE("sentence", "bert", "distilbert", "roberta", "vit");
  INFO(name);
  const Converted model = fixture(name);
  Runner runner(model.file.bytes(), limits_for(model));
  Case example = fixture_cases(name)["plain"];
  const auto head = [&] {
    std::vector<float> out(example["head"].size());
    require_ok(name == "sentence" ? runner.session.embed(example.inputs(), out)
                                  : runner.session.classify(example.inputs(), out));
    return out;
  };
  const std::vector<float> results = head();
  check_close(results, example["head"], results.size());

  if (name != "vit" && name != "roberta") {  // RoBERTa's positions depend on the ids
    for (size_t i = 0; i < example["ids"].size(); ++i) {
      if (example["attention_mask"][i] == 0) example.arrays["ids"].values[i] = -100;
    }
    CHECK(same_bits(head(), results));
  }
}

TEST_CASE("Threads change no bit of any family's output", "[threads]") {
  const std::string name = GENERATE(from_range(kFixtures));
  const Converted model = fixture(name);
  Case example = fixture_cases(name).rbegin()->second;
  const std::vector<float> alone = Runner(model.file.bytes(), limits_for(model)).run(example.inputs());
  for (const size_t threads : {2, 3, 40}) {
    CAPTURE(name, threads);
    CHECK(same_bits(Runner(model.file.bytes(), limits_for(model, threads)).run(example.inputs()), alone));
  }
}

TEST_CASE("A sound in the midst of equal frames reaches just the tokens that it would among others") {
  const Converted model = fixture("whisper");
  const Config& config = model.source.config;
  const size_t bins = config.mel_bins, frames = config.mel_frames, tokens = config.max_tokens;
  Runner together(model.file.bytes(), {1, tokens});
  Runner one_by_one(model.file.bytes(), {1, tokens, tokens});  // no token has a neighbour in its tile
  const std::vector<float> silence = Random().normal(bins);
  for (const size_t frame : {size_t{0}, size_t{3}, size_t{40}, size_t{41}, frames - 4, frames - 1}) {
    CAPTURE(frame);
    std::vector<float> spectrogram(bins * frames);
    for (size_t i = 0; i < spectrogram.size(); ++i) spectrogram[i] = silence[i / frames];
    spectrogram[(bins - 1) * frames + frame] += 3;
    const Inputs inputs = {.src = {spectrogram, {1, bins, frames}}};
    const std::vector<float> out = together.run(inputs);
    check_close(out, tools::run_reference(model.source, inputs).output, config.width);
    CHECK(same_bits(out, one_by_one.run(inputs)));
  }
}

TEST_CASE("Masks and skipped rows work with the image and speech stages too") {
  const std::string name = GENERATE("vit", "whisper");
  const Converted model = fixture(name);
  const size_t tokens = model.source.config.max_tokens;
  Random random;
  const std::vector<uint8_t> padding = random.integers<uint8_t>(2 * tokens, 0, 1);
  Case example = fixture_cases(name)["plain"];
  Inputs inputs = example.inputs();
  inputs.key_padding_mask = {padding, {2, tokens}};
  Runner runner(model.file.bytes(), limits_for(model));

  std::vector<float> expected = runner.run(inputs);
  check_close(expected, tools::run_reference(model.source, inputs).output, 32);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = padding[i / 32] ? 0 : expected[i];
  inputs.skip_padded_rows = true;
  CHECK(same_bits(runner.run(inputs), expected));
}

TEST_CASE("2-D sine positions are DETR's, from padding of either convention") {
  Case example = fixture_cases("detr")["grid"];
  std::vector<float> out(example["pos"].size());
  require_ok(sine_positions_2d({2, 4, 5, 32}, example.inputs(), out));
  CHECK(tools::measure_accuracy(out, example["pos"], 32).largest_error < 1e-5);

  example.arrays["attention_mask"] = example.arrays.extract("key_padding_flags").mapped();
  for (float& flag : example.arrays["attention_mask"].values) flag = 1 - flag;
  example.arrays.erase("batch_first");
  std::vector<float> sequence_first(out.size());
  require_ok(sine_positions_2d({2, 4, 5, 32}, example.inputs(), sequence_first));
  for (size_t row = 0; row < 40; ++row) {
    CHECK(same_bits(std::span(out).subspan(row * 32, 32),
                    std::span(sequence_first).subspan((row % 20 * 2 + row / 20) * 32, 32)));
  }

  check_fails(sine_positions_2d({2, 4, 5, 31}, {}, out), Code::kBadShape, "even");
  check_fails(sine_positions_2d({2, 0, 5, 32}, {}, out), Code::kBadShape, "empty");
  check_fails(sine_positions_2d({2, 4, 6, 32}, {}, out), Code::kBadShape, "(2, 24, 32)");
}

TEST_CASE("1-D sine positions follow the paper's formula") {
  const size_t channels = GENERATE(6, 7);
  std::vector<float> out(50 * channels);
  require_ok(sine_positions_1d(50, channels, out));
  for (size_t i = 0; i < out.size(); ++i) {
    const size_t position = i / channels, channel = i % channels;
    const double angle =
        static_cast<double>(position) /
        std::pow(10000, static_cast<double>(channel & ~size_t{1}) / static_cast<double>(channels));
    CHECK(std::abs(out[i] - (channel % 2 ? std::cos(angle) : std::sin(angle))) < 1e-6);
  }
  check_fails(sine_positions_1d(51, channels, out), Code::kBadShape, "out has");
}

}  // namespace
}  // namespace enc8::testing
