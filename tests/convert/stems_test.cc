// The families of images and speech, and a user's own model, against their libraries' results. The fixtures
// come from tests/scripts/make_stems.py.

#include "format/preparation.h"
#include "picture/preparation.h"
#include "reference/reference.h"
#include "stem_fixtures.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

TEST_CASE("Each stem's reference and int8 model match the model's own library") {
  const std::string name = GENERATE(from_range(kStemFixtures));
  CAPTURE(name);
  const Converted model(tools::import_model(stem_checkpoint(name), stem_flags(name)));
  Case example = stem_case(name);
  const tools::ReferenceStates reference = tools::run_reference(model.source, example.inputs());
  CHECK(tools::measure_accuracy(reference.output, example["expected"], 32).largest_error < 1e-4);

  for (const Isa isa : supported_isas()) {
    CAPTURE(isa_name(isa));
    Runner runner(model.file.bytes(), {2, model.source.config.max_tokens != 0 ? 0 : size_t{10}}, {isa});
    check_close(runner.run(example.inputs()), example["expected"], 32);
    if (!example.arrays.contains("head")) continue;
    std::vector<float> head(example["head"].size());
    require_ok(model.source.config.head == HeadKind::kPooling
                   ? runner.session.embed(example.inputs(), head)
                   : runner.session.classify(example.inputs(), head));
    check_close(head, example["head"], head.size());
  }
  if (example.arrays.contains("head"))
    CHECK_THAT(reference.head, Catch::Matchers::Approx(example["head"]).margin(1e-4));
}

TEST_CASE("A photo is prepared as the model's own library does it") {
  const std::string name =
      GENERATE("dinov2", "dinov2-registers", "deit", "timm", "timm-registers", "timm-clip");
  CAPTURE(name);
  const Converted converted(tools::import_model(stem_checkpoint(name), stem_flags(name)));
  const tools::Preparation steps =
      detail::stored_preparation(value_of(Model::open(converted.file.bytes()))).value();
  std::vector<float> expected = stem_case(name)["src"];
  expected.resize(expected.size() / 2);
  CHECK_THAT(tools::load_prepared(stem_checkpoint(name) / "photo.png", steps),
             Catch::Matchers::Approx(expected).margin(1e-5));
}

TEST_CASE("Tiles that cut through prefix tokens change no bit", "[threads]") {
  const std::string name = GENERATE("timm-bare-average", "own-class-token", "own-sequence-first");
  const Converted model(tools::import_model(stem_checkpoint(name), stem_flags(name)));
  Case example = stem_case(name);
  CHECK(same_bits(Runner(model.file.bytes(), {2, 0, 7}).run(example.inputs()),
                  Runner(model.file.bytes(), {2}).run(example.inputs())));
}

TEST_CASE("Without a config, the tensors tell ViT's relatives apart") {
  for (const char* name : {"dinov2-registers", "deit-distilled"}) {
    Variant bare = stem_variant(name);
    const tools::FloatModel whole = bare.imported();
    bare.without("config.json").flags.given = {2, "pre", "gelu"};
    CHECK(bare.imported().family == whole.family);
    CHECK(std::get<tools::PatchStem>(bare.imported().stem).positions.read().values ==
          std::get<tools::PatchStem>(whole.stem).positions.read().values);
  }
}

TEST_CASE("timm's names of labels are kept, and a backbone gives embeddings") {
  CHECK(stem_variant("timm").imported().head.labels.at(5) == "f");
  for (const char* name : {"dinov2", "timm-registers"})
    CHECK(stem_variant(name).imported().config.head == HeadKind::kPooling);
}

TEST_CASE("A setting of an image or speech model that is not implemented is refused by name") {
  const auto [name, key, value, cause] = GENERATE(table<std::string, std::string, json, std::string>({
      {"timm", "architecture", "resnet50", "resnet50"},
      {"timm", "architecture", "vit_base_patch16_clip_quickgelu_224", "QuickGELU"},
      {"timm", "architecture", "vit_base_patch16_rpn_224", "residual branch"},
      {"timm", "architecture", "vit_base_patch16_rope_ape_224", "rotary"},
      {"timm", "global_pool", "map", "global_pool"},
      {"timm", "model_args/global_pool", "avg", "says"},
      {"timm", "model_args/norm_layer", "rmsnorm", "norm_layer"},
      {"timm", "model_args/act_layer", "mish", "mish"},
      {"timm", "model_args/attn_layer", "diff", "attn_layer"},
      {"timm", "model_args/img_size", 16, "img_size"},
      {"timm", "label_names", {"a", "b", "c"}, "label_names"},
      {"dinov2", "use_swiglu_ffn", true, "use_swiglu_ffn"},
      {"dinov2", "hidden_act", "mish", "mish"},
      {"dinov2-registers", "num_register_tokens", 3, "num_register_tokens"},
      {"dinov2-registers", "model_type", "dinov2", "register_tokens"},
      {"deit", "model_type", "vit", "distillation_token"},
      {"deit", "image_size", 16, "image_size"},
  }));
  CAPTURE(name, key);
  CHECK_REFUSED(stem_variant(name).set(key, value).imported(), cause);
}

TEST_CASE("Tensors that timm's plain ViT lacks are refused by name") {
  const std::string tensor =
      GENERATE("blocks.0.attn.q_norm.weight", "blocks.0.gamma_1", "patch_embed.norm.weight",
               "attn_pool.latent", "pre_logits.fc.bias", "register_tokens");
  CHECK_REFUSED(stem_variant("timm-bare-deit3").put(tensor, {32}).imported(), tensor);
}

TEST_CASE("Weights that fit several models are refused as ambiguous") {
  CHECK_REFUSED(tools::import_model(stem_checkpoint("timm-bare-deit3"), {}), "Pass --heads N");
  CHECK_REFUSED(stem_variant("timm").drop("blocks.0.norm1.bias").imported(), "RMS");

  Variant clip = stem_variant("timm-clip");
  clip.without("config.json").flags.given.heads = 2;
  CHECK_REFUSED(clip.imported(), "--activation and --eps");
  Variant oblong = stem_variant("timm-registers");
  oblong.without("config.json").flags.given.heads = 2;
  CHECK_REFUSED(oblong.imported(), "img_size");

  CHECK_REFUSED(tools::import_model(stem_checkpoint("whisper"), {{4}}), "n_audio_head says 2");
  CHECK_REFUSED(tools::import_model(stem_checkpoint("timm"), {{4}}), "contradicts --heads");
}

}  // namespace
}  // namespace enc8::testing
