// The ways in which one model is saved, and the checkpoints that must be refused.

#include <cmath>

#include "variant.h"

namespace enc8::testing {
namespace {

using tools::import_model;

TEST_CASE("Every spelling of DETR gives the same file") {
  const Converted expected = fixture("detr");
  CHECK(same_file(Variant("detr").rename("o_proj", "out_proj").rename("mlp\\.fc", "fc").convert(), expected));
  CHECK(same_file(Variant("detr").rename("^", "module._orig_mod.").convert(), expected));
  CHECK(same_file(Variant("detr").rename("encoder\\.", "encoder._orig_mod.").convert(), expected));
  for (const char* file : {"zip.pth", "legacy.pth"}) {
    const Converted original(import_model(fixture_folder("detr-original") / file, {}));
    CHECK(same_file(original, expected));
    CHECK(setting(original.source, "heads") == "4 from args: nheads");
    CHECK(setting(original.source, "norm") == "post from args: pre_norm");
  }
  CHECK(setting(expected.source, "heads") == "4 from config.json: encoder_attention_heads");
  CHECK(setting(expected.source, "skipped") ==
        "class_labels_classifier.bias from 1 tensor; model.backbone.conv.weight from 1 tensor");
}

TEST_CASE("Every spelling of BERT and ViT gives the same file") {
  const Converted bert = fixture("sentence");
  CHECK(same_file(Variant("sentence").rename("^", "bert.").convert(), bert));
  CHECK(same_file(
      Variant("sentence").rename("Norm.weight", "Norm.gamma").rename("Norm.bias", "Norm.beta").convert(),
      bert));
  CHECK(same_file(Variant("sentence").put("embeddings.position_ids", {1, 24}).put("cls.bias", {17}).convert(),
                  bert));
  CHECK(
      same_file(Variant("sentence").set("pooling_mode", {"mean"}, "1_Pooling/config.json").convert(), bert));

  Variant vit("vit");
  vit.rename("encoder\\.layer", "layers")
      .rename("attention\\.(query|key|value)", "$1_proj")
      .rename("uery_|ey_|alue_", "_");
  vit.rename("attention\\.output\\.dense", "attention.o_proj")
      .rename("intermediate\\.dense", "mlp.fc1")
      .rename("output\\.dense", "mlp.fc2");
  CHECK(same_file(vit.convert(), fixture("vit")));
}

TEST_CASE("What no config gives is asked for in one error, and never guessed") {
  Variant bare("post-relu");
  bare.flags = {};
  CHECK_REFUSED(bare.convert(), "--heads N --norm pre|post --activation relu|gelu|gelu-tanh");
  bare.flags = {{5, "pre", "relu"}};
  CHECK_REFUSED(bare.convert(), "5 heads (--heads) do not divide the width of 32");
  bare.flags = {{4, "pre", "glu"}};
  CHECK_REFUSED(bare.convert(), "DETR's own layer cannot run");
  bare.flags = {{4, "pre", "relu", -1}};
  CHECK_REFUSED(bare.convert(), "epsilon is -1");
  CHECK_REFUSED(Variant("detr").set("encoder_attention_heads", nullptr).convert(), "Pass --heads N");

  Variant text("sentence");
  CHECK_REFUSED(text.without("config.json").convert(), "--family bert, --family roberta");
  text.flags = {.given = {4, "post", "gelu"}, .family = "bert"};
  CHECK(same_file(text.convert(), fixture("sentence")));

  Variant disguised("roberta");
  disguised.flags = {{4, "post", "gelu"}};
  CHECK_REFUSED(disguised.rename("^roberta", "bert").without("config.json").convert(), "--family roberta");

  Variant described("pre-gelu");
  described.flags = {};
  described.set("nhead", 4).set("norm_first", true).set("activation", "gelu").set("layer_norm_eps", 1e-12);
  CHECK(same_file(described.convert(), fixture("pre-gelu")));

  Variant speech("whisper");
  speech.flags = {{4, "pre", "gelu"}};
  CHECK(same_file(speech.without("config.json").convert(), fixture("whisper")));
}

TEST_CASE("Several encoders are listed, and --prefix picks one") {
  Variant both("post-relu");
  const Arrays single = both.rename("^", "student.").arrays;
  both.rename("^student", "teacher.encoder")
      .put("teacher.encoder.layers.0.norm1.bias", {32})
      .arrays.insert(single.begin(), single.end());
  CHECK_REFUSED(both.convert(), R"(--prefix "student", --prefix "teacher.encoder")");
  for (const char* prefix : {"student", "student.", "module.student.layers"}) {
    both.flags.prefix = prefix;
    CHECK(same_file(both.convert(), fixture("post-relu")));
  }
  both.flags.prefix = "stud";
  CHECK_REFUSED(both.convert(), "there is no encoder at");
}

TEST_CASE("What an encoder has around its layers is refused, unless --prefix names the layers alone") {
  const std::string name = GENERATE("query_scale.layers.0.weight", "layer_norm.weight");
  Variant wrapped("detr");
  CHECK_REFUSED(wrapped.put("model.encoder." + name, {32}).convert(), name);
  wrapped.flags.prefix = "model.encoder.layers";
  CHECK(same_file(wrapped.convert(), fixture("detr")));
}

TEST_CASE("A broken tensor is named") {
  CHECK_REFUSED(Variant("post-relu").drop("layers.1.linear2.weight").convert(),
                "lacks the tensor \"layers.1.linear2.weight\"");
  CHECK_REFUSED(Variant("post-relu").drop("layers.0.self_attn.in_proj_weight").convert(),
                "layers.0.self_attn.in_proj_weight");
  CHECK_REFUSED(Variant("post-relu").drop("layers.0.norm2.bias").convert(), "layers.0.norm2.bias");
  CHECK_REFUSED(Variant("post-relu").rename("layers\\.1", "layers.2").convert(),
                "lacks the tensor \"layers.1.");
  CHECK_REFUSED(Variant("post-relu").put("layers.1.linear1.weight", {48, 31}).convert(),
                "has shape (48, 31); expected (48, 32)");
  CHECK_REFUSED(Variant("post-relu").put("layers.0.norm1.weight", {}).convert(),
                "has shape (); expected (any)");
  CHECK_REFUSED(Variant("post-relu").put("layers.1.linear1.bias", {48}, NAN).convert(),
                "layers.1.linear1.bias");
  CHECK_REFUSED(Variant("post-relu").put("layers.1.linear1.weight", {48, 32}, 3e38f).convert(), "overflow");
  CHECK_REFUSED(Variant("post-relu").put("module.layers.0.norm1.bias", {32}).convert(),
                "claim the same role");
  CHECK_REFUSED(Variant("post-relu").rename("linear1.weight", "linear1._packed_params.0").convert(),
                "already quantized");
  CHECK_REFUSED(Variant("post-relu").rename("layers", "blocks").convert(), "no encoder layers");
  CHECK_REFUSED(Variant("whisper").drop("encoder.layer_norm.weight").convert(), "encoder.layer_norm.weight");
  CHECK_REFUSED(Variant("bert").drop("classifier.bias").convert(), "classifier.bias");
  CHECK_REFUSED(Variant("bert").set("num_hidden_layers", 3).convert(), "bert.encoder.layer.2.");
  CHECK_REFUSED(Variant("bert").set("hidden_size", 64).convert(),
                "hidden_size to 64, but the weights have 32");
  CHECK_REFUSED(Variant("bert").set("num_attention_heads", "4").convert(), "num_attention_heads");
  CHECK_REFUSED(Variant("bert").set("id2label", {{"0", "a"}}).convert(), "id2label");
  CHECK_REFUSED(Variant("vit").set("image_size", 8).convert(), "image_size");
}

TEST_CASE("A setting that is not implemented is refused by name") {
  const std::pair<const char*, json> settings[] = {{"position_embedding_type", "relative_key"},
                                                   {"is_decoder", true},
                                                   {"add_cross_attention", true},
                                                   {"hidden_act", "mish"},
                                                   {"model_type", "gpt2"},
                                                   {"feed_forward_type", "geglu"},
                                                   {"rope_theta", 10000},
                                                   {"sbert_ce_default_activation_function", "torch.nn.Tanh"},
                                                   {"pruned_heads", {{"0", {1}}}},
                                                   {"quantization_config", {{"bits", 8}}},
                                                   {"auto_map", {{"AutoModel", "own.Model"}}}};
  for (const auto& [key, value] : settings) CHECK_REFUSED(Variant("bert").set(key, value).convert(), key);

  CHECK_REFUSED(
      Variant("sentence").put("encoder.layer.1.attention.self.distance_embedding.weight", {4, 8}).convert(),
      "distance_embedding");
  CHECK_REFUSED(Variant("sentence").put("embeddings.task_type_embeddings.weight", {4, 32}).convert(),
                "task_type_embeddings");
  CHECK_REFUSED(Variant("detr").put("model.encoder.layers.0.mlp.gate_proj.weight", {48, 32}).convert(),
                "gate_proj");
  CHECK_REFUSED(Variant("post-relu").put("layers.0.linear2.weight", {32, 24}).convert(), "gated");
  CHECK_REFUSED(Variant("detr").rename("encoder", "decoder").convert(), "only decoder layers");

  CHECK_REFUSED(
      Variant("sentence").set("2/type", "sentence_transformers.models.CNN", "modules.json").convert(),
      "models.CNN");
  CHECK_REFUSED(Variant("sentence").set("1/path", "../elsewhere", "modules.json").convert(), "outside");
  CHECK_REFUSED(Variant("sentence").without("1_Pooling/config.json").convert(), "1_Pooling/config.json");
  CHECK_REFUSED(Variant("sentence").set("pooling_mode", "median", "1_Pooling/config.json").convert(),
                "median");
}

TEST_CASE("Settings that are implemented are honoured") {
  CHECK(Variant("bert").set("hidden_act", "gelu_new").convert().source.config.activation ==
        Activation::kGeluTanh);
  CHECK(Variant("bert").set("layer_norm_eps", 1e-3).convert().source.config.epsilon == 1e-3f);
  CHECK(setting(Variant("bert").set("num_hidden_layers", 1).convert().source, "skipped") ==
        "bert.encoder.layer.1 from 16 tensors");
  CHECK(Variant("bert").set("problem_type", "multi_label_classification").convert().source.config.scoring ==
        Scoring::kSigmoid);
  CHECK(Variant("bert").set("architectures", {"BertForTokenClassification"}).convert().source.config.head ==
        HeadKind::kTokenClassifier);
  CHECK(setting(Variant("bert")
                    .set("sentence_transformers/activation_fn", "torch.nn.modules.linear.Identity")
                    .convert()
                    .source,
                "scores") == "logits from config.json: sentence_transformers.activation_fn");
  CHECK(Variant("roberta").set("pad_token_id", 3).convert().source.config.max_tokens == 20);
  CHECK(
      Variant("sentence").set("pooling_mode", "cls", "1_Pooling/config.json").convert().source.head.pooling ==
      std::vector{tools::PoolingMode::kFirstToken});
}

}  // namespace
}  // namespace enc8::testing
