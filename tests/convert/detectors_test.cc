// Whatever a detector's checkpoint says is applied, known to be harmless, or refused by name.

#include "support/detectors.h"

#include "reference/detector.h"
#include "variant.h"

namespace enc8::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using tools::FloatModel;

constexpr const char* kProcessor = "preprocessor_config.json";

// A copy of a detector that is quick to compare with PyTorch. Those of the original lose their `args`.
struct Copy : Variant {
  explicit Copy(const std::string& detector)
      : Variant(detector_checkpoint(detector), detector_flags(detector)), name(detector) {
    if (name == "original-dc5") flags = {.given = {4, "pre", "relu"}, .dc5 = true};
    if (name.starts_with("original")) without("checkpoint.pth");
  }

  void drop_all(const std::string& prefix) {
    CHECK(std::erase_if(arrays, [&](const auto& array) { return array.first.starts_with(prefix); }) > 0);
  }

  void check_against_pytorch() const {
    const DetectorCase expected = detector_cases(name).front();
    const Pixels& pixels = expected.resized;
    CHECK_THAT(tools::run_reference_detector(imported(), pixels.rgb, pixels.width, pixels.height).logits,
               Catch::Matchers::Approx(expected.logits).margin(1e-4));
  }

  std::string name;
};

// The message names the cause and the way out, and that way is open.
void check_refused(Variant& variant, const std::string& cause) {
  CHECK_THROWS_WITH(variant.imported(), ContainsSubstring(cause) && ContainsSubstring("--encoder-only"));
  variant.flags.encoder_only = true;
  CHECK(variant.imported().config.head == HeadKind::kNone);
}

void check_encoder_alone(const Variant& variant, const std::string& why) {
  const FloatModel model = variant.imported();
  CHECK(!model.detector);
  CHECK(model.config.head == HeadKind::kNone);
  CHECK(model.config.labels + model.config.queries + model.config.shortest_side == 0);
  CHECK(setting(model, "parts") == "the encoder alone from " + why);
}

std::vector<size_t> dilations(const FloatModel& model) {
  std::vector<size_t> found;
  for (const tools::FloatResidualBlock& block : model.detector.value().blocks)
    found.push_back(block.convolutions[1].dilation);
  return found;
}

TEST_CASE("A detector has its checkpoint's sizes and labels") {
  const auto sizes = [](const std::string& name) {
    const Config config = import_detector(name).config;
    CHECK(config.head == HeadKind::kDetector);
    return std::vector{config.labels, config.queries, config.shortest_side, config.longest_side};
  };
  CHECK(sizes("bottleneck") == std::vector<size_t>{5, 11, 75, 133});
  CHECK(sizes("table") == std::vector<size_t>{2, 7, 90, 140});
  CHECK(sizes("original") == std::vector<size_t>{91, 10, 97, 161});

  const auto labels = [](const std::string& name) { return import_detector(name).detector.value().labels; };
  CHECK(labels("table") == std::vector<std::string>{"table", "table rotated"});
  CHECK(labels("original-dc5") == std::vector<std::string>{"LABEL_0"});
  CHECK(labels("original").at(1) == "person");
  CHECK(labels("original").at(90) == "toothbrush");
  CHECK(import_detector("table").family == "table-transformer");
}

TEST_CASE("Without all its parts, or on request, a detector gives its encoder") {
  for (const auto& [prefix, part] :
       {std::pair("model.backbone.", "backbone"), std::pair("model.decoder.", "decoder"),
        std::pair("class_labels_classifier.", "head for classes"),
        std::pair("bbox_predictor.", "head for boxes")}) {
    Copy copy("bottleneck");
    copy.drop_all(prefix);
    check_encoder_alone(copy, std::string("the checkpoint has no ") + part);
  }
  Copy base("table");
  base.drop_all("class_labels_classifier.");
  base.drop_all("bbox_predictor.");
  check_encoder_alone(base.rename("^model\\.", ""), "the checkpoint has no heads under DETR's names");

  Copy whole("original");
  whole.flags.encoder_only = true;
  check_encoder_alone(whole, "--encoder-only");
  whole.flags.encoder_only = false;
  whole.flags.pooling = "none";
  check_encoder_alone(whole, "--pooling");
  whole.flags.pooling = "mean";
  CHECK(whole.imported().config.head == HeadKind::kPooling);
  CHECK(!whole.imported().detector);
}

TEST_CASE("Every spelling of a detector gives PyTorch's logits") {
  SECTION("The names of transformers 4, inside a training wrapper") {
    Copy copy("bottleneck");
    copy.rename("backbone\\.model", "backbone.conv_encoder.model").rename("o_proj", "out_proj");
    copy.rename("mlp\\.fc", "fc").put("criterion.empty_weight", {6}).rename("^", "state_dict.model.module.");
    copy.check_against_pytorch();
  }
  SECTION("The names of transformers 5") {
    Copy copy("table");
    copy.rename("conv_encoder\\.", "").rename("backbone\\.position_embedding", "position_embedding");
    copy.check_against_pytorch();
  }
  SECTION("timm's backbone as transformers 5 describes it") {
    Copy copy("timm-dc5");
    copy.set("backbone", nullptr).set("backbone_kwargs", nullptr).set("dilation", false);
    copy.set("backbone_config", {{"model_type", "timm_backbone"},
                                 {"backbone", "resnet18.a1_in1k"},
                                 {"features_only", true},
                                 {"out_indices", {-1}},
                                 {"output_stride", 16}});
    copy.check_against_pytorch();
  }
  SECTION("What the libraries pass over") {
    Copy copy("bottleneck");
    copy.set("dilation", true).set("backbone_config/max_length", 20).set("backbone_config/colour", "red");
    copy.put("model.backbone.model.embedder.embedder.normalization.num_batches_tracked", {1});
    copy.put("model.decoder.layers.3.mlp.fc1.weight", {37, 32}).set("max_size", 50, kProcessor);
    copy.check_against_pytorch();
    CHECK_THAT(setting(copy.imported(), "ignored"), ContainsSubstring("colour"));
  }
  SECTION("No config") {
    Copy copy("timm-dc5");
    copy.without("config.json").flags = {.given = {4, "post", "relu"}, .dc5 = true};
    copy.check_against_pytorch();
  }
}

TEST_CASE("A backbone is dilated as its own library would do it") {
  using Dilations = std::vector<size_t>;
  CHECK(dilations(Copy("timm-dc5").imported()) == Dilations{1, 1, 1, 1, 1, 1, 2, 2});
  CHECK(dilations(Copy("timm-dc5").set("dilation", false).imported()) == Dilations(8, 1));
  CHECK(dilations(Copy("timm-dc5").set("backbone_kwargs/output_stride", 8).imported()) ==
        Dilations{1, 1, 1, 1, 2, 2, 4, 4});
  const json undilated = {{"model_type", "timm_backbone"}, {"backbone", "resnet18"}};
  CHECK(dilations(Copy("timm-dc5").set("backbone_config", undilated).imported()) == Dilations(8, 1));

  Copy copy("original-dc5");
  copy.flags.dc5.reset();
  check_encoder_alone(
      copy, "whether the backbone is dilated is ambiguous: pass --dc5 or --no-dc5 for the whole detector");
  const std::filesystem::path named = copy.folder / "detr-r50-dc5.safetensors";
  const std::filesystem::path published = copy.folder / "detr-r50-e632da11.safetensors";
  write_safetensors(named, copy.arrays);
  write_safetensors(published, copy.arrays);
  CHECK(dilations(import_model(named, copy.flags)).back() == 2);
  CHECK(dilations(import_model(published, copy.flags)) == Dilations(16, 1));
  copy.flags.dc5 = false;
  CHECK(dilations(import_model(named, copy.flags)).back() == 1);
  CHECK_REFUSED(import_model(detector_checkpoint("original-dc5"), copy.flags), "--no-dc5 contradicts args");
  copy.flags.dc5 = true;
  copy.check_against_pytorch();
}

TEST_CASE("Photos are prepared as the checkpoint says, or else as for DETR") {
  const auto preparation = [](const json& settings) {
    return Copy("table").write(kProcessor, settings).imported().detector.value().preparation;
  };
  const auto sides = [&](const json& settings) {
    const tools::PhotoPreparation found = preparation(settings);
    return std::vector{found.shortest_side, found.longest_side};
  };
  CHECK(sides({{"size", 600}}) == std::vector<size_t>{600, 1333});
  CHECK(sides({{"size", 900}, {"max_size", 700}}) == std::vector<size_t>{700, 700});
  CHECK(sides({{"size", {{"longest_edge", 1000}}}}) == std::vector<size_t>{1000, 1000});
  CHECK(preparation({{"do_rescale", false}, {"image_mean", 100}}).mean == std::array{100.f, 100.f, 100.f});
  CHECK(preparation({{"do_normalize", false}}).mean == std::array{0.f, 0.f, 0.f});
  CHECK(preparation({{"do_normalize", false}, {"rescale_factor", 0.25}}).deviation ==
        std::array{4.f, 4.f, 4.f});

  Copy copy("table");
  const FloatModel model = copy.without(kProcessor).imported();
  CHECK_THAT(setting(model, "photo"),
             ContainsSubstring("800 pixels, at most 1333 long from DETR's defaults"));
  CHECK(model.detector.value().preparation.mean[0] == Catch::Approx(123.675));
  CHECK(model.detector.value().preparation.deviation[2] == Catch::Approx(57.375));
  copy.set("image_processor/size", 500, "processor_config.json").set("size", 600, kProcessor);
  CHECK(copy.imported().config.shortest_side == 500);
}

TEST_CASE("A detector's setting that is not implemented is refused by name") {
  struct Refusal {
    const char *detector, *key;
    json value;
    const char* cause;
    const char* file = "config.json";
  };
  const Refusal refusals[] = {
      {"timm-dc5", "backbone", "resnext50_32x4d", "resnext50_32x4d"},
      {"timm-dc5", "backbone", "resnet18d", "resnet18d"},
      {"timm-dc5", "backbone", "resnet34", "3+4+6+3 basic blocks, but the weights have 2+2+2+2"},
      {"timm-dc5", "backbone", "resnet26", "2+2+2+2 bottleneck blocks, but"},
      {"timm-dc5", "backbone_kwargs/act_layer", "gelu", "act_layer"},
      {"timm-dc5", "backbone_kwargs/output_stride", 4, "output_stride"},
      {"timm-dc5", "backbone_kwargs/out_indices", json::array({0}), "out_indices"},
      {"timm-dc5", "backbone_kwargs/out_indices", {4, 2}, "out_indices"},
      {"timm-dc5", "backbone_kwargs/in_chans", 1, "three channels"},
      {"timm-dc5", "use_timm_backbone", false, "no backbone_config"},
      {"bottleneck", "backbone_config/model_type", "swin", "swin"},
      {"bottleneck", "backbone_config/hidden_act", "silu", "hidden_act"},
      {"bottleneck", "backbone_config/depths", {1, 2, 2, 2}, "backbone_config.depths"},
      {"bottleneck", "backbone_config", nullptr, "names of transformers"},
      {"bottleneck", "auxiliary_loss", true, "auxiliary_loss"},
      {"bottleneck", "num_queries", 12, "num_queries"},
      {"bottleneck", "decoder_ffn_dim", 48, "decoder_ffn_dim"},
      {"bottleneck", "decoder_layers", 4, "decoder.layers.3"},
      {"bottleneck", "decoder_attention_heads", 5, "5 heads"},
      {"bottleneck", "id2label/5", "zebra", "id2label"},
      {"bottleneck", "position_embedding_type", "learned", "row_embeddings"},
      {"table", "position_embedding_type", "sine", "column_embeddings"},
      {"original", "dilation", true, "torchvision's ResNet cannot run"},
      {"original", "backbone", "resnext101_32x8d", "resnext101_32x8d"},
      {"original", "decoder_activation", "gelu", "decoder_activation"},
      {"original", "use_focal_loss", true, "use_focal_loss"},
      {"table", "size", {{"height", 64}, {"width", 64}}, "size", kProcessor},
      {"table", "size", {{"shortest_edge", 64}}, "size", kProcessor},
      {"table", "size", 0, "from 1 to 4096", kProcessor},
      {"table", "max_size", nullptr, "max_size", kProcessor},
      {"table", "pad_size", {{"height", 200}, {"width", 200}}, "pad_size", kProcessor},
      {"table", "do_resize", false, "do_resize", kProcessor},
      {"table", "do_center_crop", true, "do_center_crop", kProcessor},
      {"table", "resample", 3, "resample", kProcessor},
      {"table", "rescale_factor", 0, "rescale_factor", kProcessor},
      {"table", "image_std", {1, 0, 1}, "image_std", kProcessor},
      {"table", "image_mean", {0.5, 0.5}, "image_mean", kProcessor},
      {"table", "image_processor_type", "YolosImageProcessor", "Yolos", kProcessor},
  };
  for (const Refusal& refusal : refusals) {
    CAPTURE(refusal.detector, refusal.key);
    Copy copy(refusal.detector);
    if (std::string(refusal.key) == "dilation") copy.flags.dc5.reset();
    check_refused(copy.set(refusal.key, refusal.value, refusal.file), refusal.cause);
  }
}

TEST_CASE("A detector's tensor that is unknown, missing or misshapen is refused by name") {
  const std::string body = "model.backbone.0.body.";
  const auto original = [] { return Copy("original"); };
  check_refused(original().rename("^model\\.", "model.detr.").put("model.mask_head.lay1.weight", {2}),
                "panoptic");
  check_refused(original().put(body + "layer1.0.conv2.weight", {8, 2, 3, 3}), "ResNeXt");
  check_refused(original().rename("body\\.conv1", "body.conv1.0"), "ResNet-D");
  check_refused(original().put(body + "layer2.0.downsample.2.weight", {10}), "ResNet-D");
  check_refused(original().put(body + "layer1.0.se.fc1.weight", {2, 8, 1, 1}), "SE-ResNet");
  check_refused(original().rename("body\\.layer", "body.stages."), "another backbone");
  check_refused(original().put(body + "conv1.bias", {8}), "conv1.bias");
  check_refused(original().put(body + "conv1.weight", {8, 1, 7, 7}), "conv1.weight");
  check_refused(original().rename("layer3\\.1", "layer3.2"), "layer3.2");
  check_refused(original().drop(body + "layer2.0.downsample.0.weight"), "layer2.0.downsample.0.weight");
  check_refused(original().drop(body + "layer4.1.bn2.running_var"), "layer4.1.bn2.running_var");
  check_refused(original().drop("model.transformer.decoder.norm.weight"), "decoder.norm.weight");
  check_refused(original().put("model.transformer.decoder.ref_point_head.weight", {2, 32}), "ref_point_head");
  check_refused(original().put("model.transformer.decoder.layers.0.gate.weight", {32}), "gate");
  check_refused(original().put("model.transformer.decoder.layers.gate.weight", {32}), "gate");
  check_refused(original().put("model.bbox_embed.layers.3.weight", {4, 4}), "bbox_embed.layers.3");
}

}  // namespace
}  // namespace enc8::testing
