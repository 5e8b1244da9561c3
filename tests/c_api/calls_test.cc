// Each ability of the C API, against what PyTorch gave and the settings in scripts/make_encoders.py.

#include <cmath>

#include "c_api/c_runner.h"
#include "enc8/image.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

using Catch::Matchers::Approx;

// Whether the C constants, in this order, are the values of the C++ ones.
template <class Enum>
bool agree(const std::vector<int32_t>& c_values, std::initializer_list<Enum> values) {
  return std::ranges::equal(c_values, values, {}, {}, [](Enum value) { return static_cast<int32_t>(value); });
}

TEST_CASE("C's enumerations mean what C++'s do") {
  CHECK(agree({ENC8_OK, ENC8_BAD_MODEL, ENC8_NEWER_FORMAT, ENC8_ARENA_TOO_SMALL, ENC8_BAD_ARGUMENT,
               ENC8_BAD_SHAPE, ENC8_OVER_LIMIT, ENC8_NOT_FINITE, ENC8_UNSUPPORTED, ENC8_INTERRUPTED},
              {Code::kOk, Code::kBadModel, Code::kNewerFormat, Code::kArenaTooSmall, Code::kBadArgument,
               Code::kBadShape, Code::kOverLimit, Code::kNotFinite, Code::kUnsupported, Code::kInterrupted}));
  CHECK(
      agree({ENC8_ISA_BEST, ENC8_ISA_SCALAR, ENC8_ISA_SSE2, ENC8_ISA_SSE41, ENC8_ISA_AVX2, ENC8_ISA_AVX_VNNI,
             ENC8_ISA_AVX512, ENC8_ISA_AVX512_VNNI, ENC8_ISA_NEON, ENC8_ISA_NEON_DOT, ENC8_ISA_NEON_I8MM},
            {Isa::kBest, Isa::kScalar, Isa::kSse2, Isa::kSse41, Isa::kAvx2, Isa::kAvxVnni, Isa::kAvx512,
             Isa::kAvx512Vnni, Isa::kNeon, Isa::kNeonDot, Isa::kNeonI8mm}));
  CHECK(agree(
      {ENC8_STAGE_INPUT, ENC8_STAGE_QUANTIZE, ENC8_STAGE_QKV, ENC8_STAGE_STORE_KEYS, ENC8_STAGE_ATTENTION,
       ENC8_STAGE_OUT, ENC8_STAGE_UP, ENC8_STAGE_ACTIVATE, ENC8_STAGE_DOWN, ENC8_STAGE_NORM},
      {Stage::kInput, Stage::kQuantize, Stage::kQkv, Stage::kStoreKeys, Stage::kAttention, Stage::kOut,
       Stage::kUp, Stage::kActivate, Stage::kDown, Stage::kNorm}));
  CHECK(agree({ENC8_ACTIVATION_RELU, ENC8_ACTIVATION_GELU, ENC8_ACTIVATION_GELU_TANH},
              {Activation::kRelu, Activation::kGelu, Activation::kGeluTanh}));
  CHECK(agree({ENC8_INPUT_FEATURES, ENC8_INPUT_TOKENS, ENC8_INPUT_PIXELS, ENC8_INPUT_MEL},
              {InputKind::kFeatures, InputKind::kTokens, InputKind::kPixels, InputKind::kMel}));
  CHECK(agree({ENC8_HEAD_NONE, ENC8_HEAD_POOLING, ENC8_HEAD_CLASSIFIER, ENC8_HEAD_DETECTOR},
              {HeadKind::kNone, HeadKind::kPooling, HeadKind::kClassifier, HeadKind::kDetector}));
  CHECK(agree(
      {ENC8_PIXELS_RGB, ENC8_PIXELS_BGR, ENC8_PIXELS_RGBA, ENC8_PIXELS_BGRA, ENC8_PIXELS_GREY},
      {PixelFormat::kRgb, PixelFormat::kBgr, PixelFormat::kRgba, PixelFormat::kBgra, PixelFormat::kGrey}));
}

TEST_CASE("Every fixture and mask matches PyTorch through C") {
  const std::string name = GENERATE(from_range(kFixtures));
  CRunner runner(name);
  for (const auto& [title, given] : runner.cases) {
    INFO(name << ", " << title);
    check_close(runner.run(runner.inputs(title)), given["expected"], runner.info.config.width);
  }
}

TEST_CASE("C describes a text model") {
  const CRunner runner("bert");
  const enc8_model_info& info = runner.info;
  CHECK(info.format_version == 2);
  CHECK(info.has_tokenizer);
  CHECK(info.family == std::string("bert"));
  CHECK(info.image_preparation == std::string());

  enc8_config config;
  require_ok(enc8_encoder_config(&runner.encoder, &config));
  CHECK(std::vector{config.width, config.heads, config.hidden, config.layers, config.max_tokens,
                    config.vocabulary, config.token_types,
                    config.labels} == std::vector<size_t>{32, 4, 48, 2, 24, 17, 2, 3});
  CHECK(config.activation == ENC8_ACTIVATION_GELU);
  CHECK(config.epsilon == 1e-12F);
  CHECK(config.input == ENC8_INPUT_TOKENS);
  CHECK(config.head == ENC8_HEAD_CLASSIFIER);
  CHECK_FALSE((config.pre_norm || config.final_norm));

  const char* label = nullptr;
  require_ok(enc8_model_label(&runner.model, 2, &label));
  CHECK(label == std::string("été"));
  require_ok(enc8_model_label(&runner.model, 3, &label));
  CHECK(label == std::string());
}

TEST_CASE("C describes image and speech models") {
  const CRunner vit("vit"), whisper("whisper");
  const enc8_config &image = vit.info.config, &speech = whisper.info.config;
  CHECK(std::vector{image.channels, image.image_height, image.image_width, image.patch_size} ==
        std::vector<size_t>{3, 8, 12, 4});
  CHECK((image.pre_norm && image.final_norm));
  CHECK_THAT(vit.info.image_preparation, Catch::Matchers::ContainsSubstring("height"));
  CHECK(std::vector{speech.mel_bins, speech.mel_frames} == std::vector<size_t>{10, 140});
}

TEST_CASE("C embeds") {
  CRunner runner("sentence");
  const enc8_inputs inputs = runner.inputs();
  const std::vector<float>& expected = runner.cases.at("plain")["head"];
  std::vector<float> out(expected.size());
  require_ok(enc8_session_embed(&runner.session, &inputs, out.data(), out.size()));
  check_close(out, expected, 32);
}

TEST_CASE("C classifies and scores") {
  CRunner runner("bert");
  const enc8_inputs inputs = runner.inputs();
  const std::vector<float>& expected = runner.cases.at("plain")["head"];
  std::vector<float> out(expected.size());
  require_ok(enc8_session_classify(&runner.session, &inputs, out.data(), out.size()));
  check_close(out, expected, out.size());

  std::vector<float> logits = {std::log(1.F), std::log(3.F), std::log(4.F)};
  require_ok(enc8_encoder_logits_to_scores(&runner.encoder, logits.data(), logits.size()));
  CHECK_THAT(logits, Approx<float>({0.125F, 0.375F, 0.5F}).margin(1e-5));
}

TEST_CASE("C stops early, and skips padded rows") {
  CRunner runner("post-relu");
  enc8_inputs inputs = runner.inputs("all_padding");
  inputs.skip_padded_rows = true;
  const std::vector<float> out = runner.run(inputs);
  CHECK(std::ranges::count(out, 0.F) == std::ssize(out) / 2);  // the second of two samples

  inputs = runner.inputs();
  inputs.stop_early = true;
  CHECK(same_bits(runner.run(inputs), runner.cases.at("plain")["src"]));
  inputs.layers = 2;
  check_close(runner.run(inputs), runner.cases.at("plain")["expected"], 32);
}

TEST_CASE("C chooses the ISA and the layout of the weights, within the portable sizes") {
  const CRunner usual("post-relu");
  enc8_isa isa = ENC8_ISA_BEST;
  require_ok(enc8_encoder_isa(&usual.encoder, &isa));
  CHECK(isa == enc8_best_isa());
  CHECK(enc8_isa_supported(isa));

  const enc8_options options = {.isa = ENC8_ISA_SCALAR, .no_skip_zeros = true};
  const CRunner lean("post-relu", &options);
  require_ok(enc8_encoder_isa(&lean.encoder, &isa));
  CHECK(enc8_isa_name(isa) == std::string("scalar"));

  enc8_arena_sizes usual_bound, lean_bound;
  require_ok(enc8_portable_arena_sizes(&usual.model, &usual.limits, nullptr, &usual_bound));
  require_ok(enc8_portable_arena_sizes(&lean.model, &lean.limits, &options, &lean_bound));
  CHECK(usual.sizes.weights <= usual_bound.weights);
  CHECK(usual.sizes.scratch <= usual_bound.scratch);
  CHECK(lean.sizes.weights <= lean_bound.weights);
  CHECK(lean_bound.weights < usual_bound.weights);
}

TEST_CASE("C runs on a pool, and on the caller's parallel-for") {
  enc8_thread_pool pool;
  enc8_executor pooled;
  require_ok(enc8_thread_pool_create(2, &pool));
  require_ok(enc8_thread_pool_executor(&pool, &pooled));

  size_t tasks = 0;
  const auto count_tasks = [](void* context, enc8_task task, void* argument, size_t count) {
    for (size_t i = 0; i < count; ++i) task(argument, i);
    *static_cast<size_t*>(context) += count;
  };
  for (const enc8_executor& executor : {pooled, enc8_executor{count_tasks, &tasks}}) {
    CRunner runner("post-relu", nullptr, &executor);
    check_close(runner.run(runner.inputs()), runner.cases.at("plain")["expected"], 32);
  }
  CHECK(tasks > 0);

  enc8_thread_pool_destroy(&pool);
  check_fails(enc8_thread_pool_executor(&pool, &pooled), ENC8_BAD_ARGUMENT, "pool is an empty handle");
  enc8_thread_pool_destroy(&pool);
  enc8_thread_pool_destroy(nullptr);
}

TEST_CASE("C profiles, until it is told to stop") {
  CRunner runner("post-relu");
  enc8_profile profile = {};
  require_ok(enc8_session_set_profile(&runner.session, &profile));
  runner.run(runner.inputs());
  require_ok(enc8_session_set_profile(&runner.session, nullptr));
  runner.run(runner.inputs());

  constexpr uint64_t kLayers = 2, kRows = 140, kWidth = 32, kHidden = 48;
  CHECK(profile.stages[ENC8_STAGE_UP].operations == 2 * kLayers * kRows * kWidth * kHidden);
  CHECK(profile.stages[ENC8_STAGE_UP].nanoseconds > 0);
  CHECK(enc8_stage_name(ENC8_STAGE_UP) == std::string("up"));
}

TEST_CASE("C makes positions") {
  Case given = fixture_cases("detr").at("grid");
  const enc8_inputs inputs = c_inputs(given.inputs());
  const enc8_grid grid = {.batch = 2, .height = 4, .width = 5, .channels = 32};
  std::vector<float> out(given["pos"].size());
  require_ok(enc8_sine_positions_2d(&grid, &inputs, out.data(), out.size()));
  // The first sample's first row has three tokens before its padding.
  const auto unpadded = [](const std::vector<float>& all) {
    return std::vector(all.begin(), all.begin() + 96);
  };
  CHECK_THAT(unpadded(out), Approx(unpadded(given["pos"])).margin(1e-5));

  out.resize(4);
  require_ok(enc8_sine_positions_1d(2, 2, out.data(), out.size()));
  CHECK_THAT(out, Approx<float>({0, 1, std::sin(1.F), std::cos(1.F)}).margin(1e-6));
}

TEST_CASE("C takes from an arena") {
  char buffer[10];
  enc8_arena arena = {buffer, sizeof(buffer)};
  void* taken = nullptr;
  require_ok(enc8_arena_take(&arena, 7, "a tile", &taken));
  check_fails(enc8_arena_take(&arena, 4, "a tile", &taken), ENC8_ARENA_TOO_SMALL, "a tile");
  CHECK(taken == static_cast<void*>(buffer));
  CHECK(arena.next == static_cast<void*>(buffer + 7));
  CHECK(arena.remaining == 3);
}

TEST_CASE("C tokenizes") {
  const CRunner runner("bert");
  enc8_tokenizer tokenizer;
  require_ok(enc8_tokenizer_open(&runner.model, &tokenizer));

  size_t count = 0;
  int32_t padding = -1;
  require_ok(enc8_tokenizer_max_tokens(&tokenizer, &count));
  require_ok(enc8_tokenizer_padding_id(&tokenizer, &padding));
  CHECK(count == 24);
  CHECK(padding == 0);

  enum : int32_t { kCls = 2, kSep = 3, kCat = 7, kDog = 8, kPlural = 13 };
  std::vector<int32_t> ids(6, -1), types(6, -1);
  require_ok(enc8_tokenizer_encode(&tokenizer, "Cats and more", 4, ids.data(), ids.size(), &count));
  CHECK(count == 4);
  CHECK(ids == std::vector<int32_t>{kCls, kCat, kPlural, kSep, -1, -1});

  for (int32_t* wanted_types : {static_cast<int32_t*>(nullptr), types.data()}) {
    require_ok(
        enc8_tokenizer_encode_pair(&tokenizer, "dog", 3, "cats", 4, ids.data(), wanted_types, 6, &count));
    CHECK(count == 6);
    CHECK(ids == std::vector<int32_t>{kCls, kDog, kSep, kCat, kPlural, kSep});
  }
  CHECK(types == std::vector<int32_t>{0, 0, 0, 1, 1, 1});
}

}  // namespace
}  // namespace enc8::testing
