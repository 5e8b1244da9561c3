#include <cmath>

#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

TEST_CASE("Bad features and masks get an error that says what and where") {
  constexpr size_t kCount = size_t{3} * 2 * 32;
  const Converted model = fixture("post-relu");
  Runner runner(model.file.bytes(), {2, 3});
  Random random;
  std::vector<float> src = random.normal(kCount), pos = random.normal(kCount), addends(9);
  const std::vector<uint8_t> flags = {0, 0, 0, 0, 2, 0};
  const std::vector<int32_t> ids(6);
  const Tensor<float> good = {src, {3, 2, 32}};
  const auto refused = [&](const Inputs& inputs, Code code, const char* text) {
    check_fails(runner.attempt(inputs, kCount), code, text);
  };

  refused({}, Code::kBadShape, "src has shape (); expected (tokens, batch, 32)");
  refused({.src = {src, {6, 2, 16}}}, Code::kBadShape, "(6, 2, 16)");
  refused({.src = {src, {1, 1, 3, 2, 32}}}, Code::kBadShape, "(1, 1, 3, 2, ...)");
  refused({.src = {src, {4, 2, 32}}}, Code::kBadShape, "src has 192 values");
  refused({.src = {src, {SIZE_MAX / 2 + 4, 2, 32}}}, Code::kBadShape, "src has 192 values");
  refused({.src = {{}, {0, 2, 32}}}, Code::kBadShape, "empty");
  refused({.src = {src, {2, 3, 32}}}, Code::kOverLimit, "3 samples of 2 tokens");
  refused({.src = good, .pos = {pos, {2, 3, 32}}}, Code::kBadShape, "expected (3, 2, 32) or (3, 1, 32)");
  refused({.src = good, .ids = {ids, {2, 3}}}, Code::kBadArgument, "not token ids");
  refused({.src = good, .layers = 3}, Code::kBadArgument, "the model has 2");
  refused({.src = good, .key_padding_mask = {flags, {3, 2}}}, Code::kBadShape,
          "(3, 2); expected (B, T), where B = 2");
  refused({.src = good, .key_padding_mask = {flags, {2, 3}}}, Code::kBadArgument,
          "other than 0 or 1 at (1, 1)");
  refused({.src = good, .src_mask = {flags, {2, 3}}}, Code::kBadShape, "src_mask has shape (2, 3)");
  refused({.src = good, .src_mask = {flags, {3, 3}}}, Code::kBadShape, "src_mask has 6 values");
  refused({.src = good, .attention_mask = {flags, {1, 2, 1, 3}}}, Code::kBadShape,
          "attention_mask has shape");
  check_fails(runner.attempt({.src = good}, kCount - 1), Code::kBadShape, "out has 191 values");
  check_fails(runner.session.run({.src = good, .pos = {pos, good.shape}}, pos), Code::kBadArgument,
              "overlaps");
  check_fails(runner.session.embed({.src = good}, pos), Code::kUnsupported, "no pooling head");
  check_fails(runner.session.classify({.src = good}, pos), Code::kUnsupported, "no classification head");

  for (const float bad : {NAN, INFINITY}) {
    addends[5] = bad;
    refused({.src = good, .src_mask = {addends, {3, 3}}}, Code::kNotFinite,
            "src_mask holds NaN or +inf at (1, 2)");
    pos[3 * 32 + 7] = -bad;
    refused({.src = good, .pos = {pos, good.shape}}, Code::kNotFinite, "pos holds NaN or inf at (1, 1, 7)");
    refused({.src = {pos, good.shape}}, Code::kNotFinite, "src holds NaN or inf at (1, 1, 7)");
  }
  CHECK(runner.attempt({.src = good}, kCount).ok());
}

TEST_CASE("Overflow in an unpadded row is an error that names it, and the session goes on") {
  ON_EVERY_ISA;
  const Converted model = fixture(GENERATE("post-relu", "pre-gelu"));
  Runner runner(model.file.bytes(), {2, 3}, {isa});
  Random random;
  std::vector<float> src = random.normal(size_t{3} * 2 * 32);
  const Inputs inputs = {.src = {src, {3, 2, 32}}};
  const std::vector<float> expected = runner.run(inputs);
  for (const float huge : {1e20f, 1e30f, -3e38f}) {
    const float saved = std::exchange(src[size_t{5} * 32], huge);
    check_fails(runner.attempt(inputs, src.size()), Code::kNotFinite,
                "token 2 of sample 1 overflowed in layer 0");
    src[size_t{5} * 32] = saved;
    CHECK(same_bits(runner.run(inputs), expected));
  }
}

TEST_CASE("Bad ids, pixels and spectrograms get an error") {
  const std::vector<int32_t> ids = {2, 17, -1, 3}, many(25);
  const std::span<const int32_t> all = ids;
  std::vector<float> floats(size_t{3} * 8 * 12);
  const Converted bert = fixture("bert"), vit = fixture("vit"), whisper = fixture("whisper");

  Runner text(bert.file.bytes(), {});
  const Tensor<int32_t> good = {all.first(1), {1, 1}};
  check_fails(text.attempt({.ids = {all.first(2), {1, 2}}}, 64), Code::kBadArgument,
              "17 at (0, 1), outside the model's 0 to 16");
  check_fails(text.attempt({.ids = {all.last(2), {1, 2}}}, 64), Code::kBadArgument, "ids holds -1");
  check_fails(text.attempt({.ids = {ids, {4}}}, 128), Code::kBadShape, "expected (batch, tokens)");
  check_fails(text.attempt({.ids = {many, {1, 25}}}, 800), Code::kOverLimit, "positions for 24");
  check_fails(text.attempt({.ids = good, .token_types = good}, 32), Code::kBadArgument,
              "token_types holds 2");
  check_fails(text.attempt({.ids = good, .token_types = {ids, {1, 4}}}, 32), Code::kBadShape,
              "expected (1, 1)");
  check_fails(text.attempt({.src = {floats, {1}}}, 32), Code::kBadArgument, "takes token ids");
  check_fails(text.attempt({.pos = {floats, {1}}, .ids = good}, 32), Code::kBadArgument, "takes no pos");

  Runner image(vit.file.bytes(), {});
  check_fails(image.attempt({.src = {floats, {1, 8, 12, 3}}}, 224), Code::kBadShape, "(batch, 3, 8, 12)");
  floats[100] = NAN;
  check_fails(image.attempt({.src = {floats, {1, 3, 8, 12}}}, 224), Code::kNotFinite, "(0, 1, 0, 4)");

  Runner speech(whisper.file.bytes(), {});
  check_fails(speech.attempt({.src = {floats, {1, 12, 24}}}, 1), Code::kBadShape, "(batch, 10, 140)");
  floats.assign(1400, 3e38f);
  check_fails(speech.attempt({.src = {floats, {1, 10, 140}}}, 2240), Code::kNotFinite, "in the input stage");
}

TEST_CASE("DETR refuses to run without positions, and a bare nn.TransformerEncoder does not") {
  const std::vector<float> src = Random().normal(64);
  const Inputs inputs = {.src = {src, {2, 1, 32}}};
  check_fails(Runner(fixture("detr").file.bytes(), {1, 2}).attempt(inputs, 64), Code::kBadArgument,
              "needs pos");
  require_ok(Runner(fixture("post-relu").file.bytes(), {1, 2}).attempt(inputs, 64));
}

TEST_CASE("A model's own layout is the default, and a caller's prevails") {
  tools::FloatModel source = fixture("post-relu").source;
  const Converted plain(source);
  source.config.layout = Layout::kBatchFirst;
  const Converted batch_first(source);
  Runner expected(plain.file.bytes(), {3, 3}), actual(batch_first.file.bytes(), {3, 3});
  const std::vector<float> values = Random().normal(size_t{2} * 3 * 32);
  const Tensor<float> src = {values, {2, 3, 32}};
  CHECK(actual.run({.src = src}) == expected.run({.src = src, .layout = Layout::kBatchFirst}));
  CHECK(actual.run({.src = src}) != expected.run({.src = src}));
  CHECK(actual.run({.src = src, .layout = Layout::kSequenceFirst}) == expected.run({.src = src}));
}

TEST_CASE("Padded ids need a mask, and a head needs a token in every sample") {
  const Converted model = fixture(GENERATE("sentence", "bert", "roberta"));
  Runner runner(model.file.bytes(), {2});
  const Config& config = runner.model.config();
  const std::vector<int32_t> ids = {5, 6, 7, 5, 6, config.padding_id};
  std::vector<float> out(2 * (config.labels != 0 ? config.labels : config.width));
  const auto answer = [&](const std::vector<uint8_t>& kept) {
    Inputs inputs = {.ids = {ids, {2, 3}}};
    if (!kept.empty()) inputs.attention_mask = {kept, {2, 3}};
    return config.labels != 0 ? runner.session.classify(inputs, out) : runner.session.embed(inputs, out);
  };
  check_fails(answer({}), Code::kBadArgument, "at (1, 2), and there is no mask");
  check_fails(runner.attempt({.ids = {ids, {2, 3}}}, 6 * config.width), Code::kBadArgument, "no mask");
  check_fails(answer({1, 1, 1, 0, 0, 0}), Code::kBadArgument, "sample 1 is all padding");
  require_ok(answer({1, 1, 1, 1, 1, 0}));
  require_ok(answer({1, 1, 1, 1, 1, 1}));  // a text may spell out the padding token
}

TEST_CASE("A head that reads the first token takes no other through the last layer") {
  const Converted model = fixture("bert");
  Runner runner(model.file.bytes(), {});
  const Config& config = runner.model.config();
  const std::vector<int32_t> ids(10, 5);
  std::vector<float> logits(config.labels);
  Profile profile;
  runner.session.set_profile(&profile);
  require_ok(runner.session.classify({.ids = {ids, {1, 10}}}, logits));
  const size_t rows = 10 * (config.layers - 1) + 1;
  CHECK(profile.stages.at(static_cast<size_t>(Stage::kUp)).operations ==
        2 * rows * config.width * config.hidden);
}

TEST_CASE("Bad limits get an error") {
  const Converted features = fixture("post-relu"), bert = fixture("bert");
  Runner runner(features.file.bytes(), {1, 1});
  const auto status = [&](const Limits& limits) {
    return Session::bytes_needed(runner.model, limits).status();
  };
  for (const Limits& limits : {Limits{0, 1}, Limits{1, 0}, Limits{1, 1, 0}})
    check_fails(status(limits), Code::kBadArgument, "at least 1");
  for (const Limits& limits :
       {Limits{SIZE_MAX, 1}, Limits{1, SIZE_MAX}, Limits{1, 1, 257}, Limits{1 << 16, 1 << 16}}) {
    check_fails(status(limits), Code::kOverLimit, "at most");
  }
  check_fails(Session::bytes_needed(value_of(Model::open(bert.file.bytes())), {1, 25}).status(),
              Code::kOverLimit, "positions for 24");
  check_fails(Session::create(runner.encoder, {1, 1, 2}, runner.scratch_arena).status(), Code::kBadArgument,
              "executor");
  check_fails(ThreadPool::create(0).status(), Code::kBadArgument, "not 0");
}

TEST_CASE("A profile counts the work, which skipped padding and causal masks reduce") {
  constexpr uint64_t kTokens = 256, kWidth = 32, kHidden = 48, kLayers = 2;
  const Converted model = fixture("post-relu");
  Runner runner(model.file.bytes(), {1, kTokens});
  const std::vector<float> src = Random().normal(kTokens * kWidth);
  std::vector<uint8_t> padding(kTokens);
  std::fill_n(padding.begin(), kTokens / 2, 1);
  const auto profiled = [&](Inputs inputs, Stage stage) {
    Profile profile;
    inputs.src = {src, {kTokens, 1, kWidth}};
    runner.session.set_profile(&profile);
    runner.run(inputs);
    runner.session.set_profile(nullptr);
    runner.run(inputs);
    CHECK(profile.stages.at(static_cast<size_t>(stage)).nanoseconds > 0);
    return profile.stages.at(static_cast<size_t>(stage)).operations / kLayers;
  };
  const Inputs half = {.key_padding_mask = {padding, {1, kTokens}}, .skip_padded_rows = true};
  CHECK(profiled({}, Stage::kUp) == 2 * kTokens * kWidth * kHidden);
  CHECK(profiled(half, Stage::kDown) == kTokens * kWidth * kHidden);
  CHECK(profiled({}, Stage::kAttention) == 4 * kTokens * kTokens * kWidth);
  CHECK(profiled(half, Stage::kAttention) == kTokens * kTokens * kWidth);
  CHECK(profiled({.causal = true}, Stage::kAttention) == 2 * kTokens * (kTokens + 1) * kWidth);
}

}  // namespace
}  // namespace enc8::testing
