// Inputs from .npy files: masks, positions, layouts and batches.

#include <cmath>

#include "cli/program.h"
#include "io/npy.h"
#include "reference/reference.h"

namespace enc8::testing {
namespace {

TEST_CASE_METHOD(Detr, "run takes masks of any type, and positions given or made") {
  Array addends = example.arrays["key_padding_flags"], kept = addends;
  for (float& value : addends.values) value *= -1e9f;
  for (float& value : kept.values) value = 1 - value;
  const std::pair<std::string, std::string> masks[] = {
      {"--key-padding-mask", padding},
      {"--key-padding-mask", save<int64_t>("integers.npy", example.arrays["key_padding_flags"], "<i8")},
      {"--key-padding-mask", save("addends.npy", addends)},
      {"--attention-mask", save("kept.npy", kept)}};
  for (const auto& [flag, file] : masks) {
    succeed(with({"run", "--pos", pos, flag, file, "-o", output}));
    check_close(result(), example["expected"], 32);
    succeed(
        with({"run", "--sine-pos", "4x5", flag, file, "--threads", "2", "--isa", "scalar", "-o", output}));
    check_close(result(), example["expected"], 32);
  }
  CHECK(tools::NpyArray::read(output).shape() == example.arrays["expected"].shape);
  fail(with({"run", "--pos", pos, "--attention-mask", masks[2].second, "-o", output}), 1, "addends.npy");
}

// An nn.TransformerEncoder with a mean for its head, and two samples of 9 features, sequence first.
struct Stack : Program {
  std::string model = convert("post-relu", kPostRelu + Words{"--pooling", "mean"});
  std::map<std::string, Case> cases = fixture_cases("post-relu");
  Array features = cases["padding"].arrays["src"];
  std::string src = save("src.npy", features);
  Words run = {"run", model, "--input", src, "-o", output};
};

TEST_CASE_METHOD(Detr, "A model gets the kind of positions that it was trained with, or refuses") {
  fail(with({"run", "-o", output}), 1, "--sine-pos HxW, or an array with --pos");
  fail(with({"run", "--sine-pos", "1d-layers", "-o", output}), 1, "trained with 2-D positions");

  model = convert_edited(
      "detr", [](tools::FloatModel& source) { source.config.positions = PositionKind::kLearned2d; });
  fail(with({"run", "-o", output}), 1, "learned ones with --pos");
  fail(with({"run", "--sine-pos", "4x5", "-o", output}), 1, "learned positions");
  succeed(with({"run", "--pos", pos, "--key-padding-mask", padding, "-o", output}));
  check_close(result(), example["expected"], 32);
}

TEST_CASE_METHOD(Detr, "A grid that the padding contradicts is refused") {
  Array hidden = example.arrays["key_padding_flags"], kept = hidden;
  for (float& value : kept.values) value = 1 - value;
  for (const char* grid : {"5x4", "2x10", "1x20"}) {
    fail(with({"run", "--sine-pos", grid, "--key-padding-mask", padding, "-o", output}), 1,
         "sample 0, which shows a grid of 4x5");
    fail(with({"run", "--sine-pos", grid, "--attention-mask", save("kept.npy", kept), "-o", output}), 1,
         "4x5");
  }
  std::fill_n(hidden.values.begin(), 20, 0.0f);  // only the second is padded, and only at the bottom
  fail(with({"run", "--sine-pos", "5x4", "--key-padding-mask", save<uint8_t>("bottom.npy", hidden, "|b1"),
             "-o", output}),
       1, "sample 1");

  hidden.values[7] = 1;  // a hole is a rectangle in no grid
  succeed(with({"run", "--sine-pos", "4x5", "--key-padding-mask", save<uint8_t>("hole.npy", hidden, "|b1"),
                "-o", output}));
}

TEST_CASE_METHOD(Stack, "The 1-D sinusoid goes where the flag says, and the flag must say") {
  fail(run + Words{"--sine-pos", "1d"}, 1, "1d-input");
  CHECK_THAT(errors, ContainsSubstring("1d-layers"));

  std::vector<float> positions = features.values, sums = features.values;
  for (size_t i = 0; i < sums.size(); ++i) {
    const size_t token = i / 64, pair = i % 32 / 2;
    const double angle = static_cast<double>(token) / std::pow(10000.0, static_cast<double>(pair) / 16);
    sums[i] += positions[i] = static_cast<float>(i % 2 == 0 ? std::sin(angle) : std::cos(angle));
  }
  const Shape shape = {9, 2, 32};
  const std::pair<std::string, Inputs> kinds[] = {
      {"1d-input", {.src = {sums, shape}}},
      {"1d-layers", {.src = {features.values, shape}, .pos = {positions, shape}}}};
  for (const auto& [kind, inputs] : kinds) {
    const Array expected = {features.shape, tools::run_reference(fixture("post-relu").source, inputs).output};
    succeed(run + Words{"--sine-pos", kind});
    check_close(result(), expected.values, 32);
    succeed({"run", model, "--input", save("rows.npy", transposed(features)), "--batch-first", "--sine-pos",
             kind, "-o", output});
    check_close(result(), transposed(expected).values, 32);
  }
}

TEST_CASE_METHOD(Stack, "A float mask of zeros and ones is ambiguous, and any other is added") {
  fail(run + Words{"--key-padding-mask", save("mask.npy", cases["padding"].arrays["key_padding_flags"])}, 1,
       "ambiguous");
  fail(run + Words{"--src-mask", save<double>("mask.npy", cases["square"].arrays["src_flags"], "<f8")}, 1,
       "ambiguous");

  succeed(run + Words{"--key-padding-mask",
                      save("mask.npy", cases["padding_floats"].arrays["key_padding_addends"])});
  check_close(result(), cases["padding_floats"]["expected"], 32);
  succeed(run + Words{"--causal", "--src-mask", save("mask.npy", {{9, 9}, std::vector<float>(81)})});
  check_close(result(), cases["causal"]["expected"], 32);
}

TEST_CASE_METHOD(Stack, "Features of shape (1, n, D) need a layout, from a flag or from the model") {
  Array sample = cases["batch_first"].arrays["src"];
  sample = {{1, 7, 32}, {sample.values.data(), sample.values.data() + size_t{7} * 32}};
  const std::span expected = std::span(cases["batch_first"]["expected"]).first(sample.values.size());
  const Words input = {"--input", save("sample.npy", sample), "-o", output};

  for (const char* command : {"run", "embed"}) {
    fail(Words{command, model} + input, 1, "--batch-first for one sample of 7 tokens, or --sequence-first");
  }
  succeed(Words{"run", model, "--batch-first"} + input);
  check_close(result(), expected, 32);
  succeed(Words{"embed", model, "--sequence-first"} + input);
  CHECK(tools::NpyArray::read(output).shape() == std::vector<size_t>{7, 32});

  const std::string stated = convert_edited(
      "post-relu", [](tools::FloatModel& source) { source.config.layout = Layout::kBatchFirst; });
  succeed(Words{"run", stated} + input);
  check_close(result(), expected, 32);
  succeed({"run", stated, "--input", src, "--sequence-first", "--causal", "-o", output});
  check_close(result(), cases["causal"]["expected"], 32);
}

TEST_CASE_METHOD(Stack, "embed takes the flags of run, and cuts every array into the same batches") {
  Case& example = cases["combined"];
  std::vector<float> means(size_t{2} * 32);
  for (size_t sample = 0; sample < 2; ++sample) {
    const std::span hidden = std::span(example["key_padding_flags"]).subspan(sample * 9, 9);
    const auto count = static_cast<float>(std::ranges::count(hidden, 0.0f));
    for (size_t i = 0; i < size_t{9} * 32; ++i) {
      if (hidden[i / 32] == 0)
        means[sample * 32 + i % 32] += example["expected"][(i / 32 * 2 + sample) * 32 + i % 32] / count;
    }
  }

  constexpr size_t kCopies = 120;  // three batches, of which the second starts inside a copy
  const auto many = [&](const char* name) { return tiled(example.arrays[name], kCopies); };
  const Array rows = tiled(transposed(features), kCopies);
  const Words embed = {"embed",
                       model,
                       "--causal",
                       "-o",
                       output,
                       "--src-mask",
                       save("added.npy", many("src_addends")),
                       "--attention-mask",
                       save("kept.npy", many("attention_mask")),
                       "--key-padding-mask",
                       save<uint8_t>("hidden.npy", many("key_padding_flags"), "|b1")};
  for (const Words& input : {Words{"--input", save("rows.npy", rows), "--batch-first"},
                             Words{"--input", save<double>("columns.npy", transposed(rows), "<f8")}}) {
    succeed(embed + input);
    const std::vector<float> embeddings = result();
    const Array first = {{2, 32}, {embeddings.data(), embeddings.data() + means.size()}};
    check_close(first.values, means, 32);
    CHECK(same_bits(embeddings, tiled(first, kCopies).values));
  }

  save<uint8_t>("hidden.npy", tiled(example.arrays["key_padding_flags"], kCopies + 1), "|b1");
  fail(embed + Words{"--input", folder / "columns.npy"}, 1, "does not fit the 240 samples");
}

TEST_CASE_METHOD(Program, "Padded ids need their mask, and a head needs a token that is not padding") {
  Case example = fixture_cases("sentence")["plain"];
  const std::string model = convert("sentence");
  const Words ids = {model, "--input", save<int32_t>("ids.npy", example.arrays["ids"], "<i4"), "-o", output};
  for (const char* command : {"run", "embed"}) fail(Words{command} + ids, 1, "no mask");

  Array kept = example.arrays["attention_mask"];
  succeed(Words{"embed", "--attention-mask", save("kept.npy", kept)} + ids);
  check_close(result(), example["head"], 32);
  std::fill_n(&kept.values[2 * kept.shape[1]], kept.shape[1], 0.0f);
  fail(Words{"embed", "--attention-mask", save("kept.npy", kept)} + ids, 1, "sample 2 is all padding");
}

TEST_CASE_METHOD(Stack, "embed takes more samples than one session can") {
  const Array tokens = {{Limits::kMaxBatch + 1, 1, 32},
                        std::vector<float>((Limits::kMaxBatch + 1) * 32, NAN)};
  // Reading gets as far as the values, without the time that running them all would take.
  fail({"embed", model, "--input", save("tokens.npy", tokens), "--batch-first", "-o", output}, 1, "NaN");
}

}  // namespace
}  // namespace enc8::testing
