// Every key of a config, and every flag, is applied, known to be harmless, or refused by name.

#include "support/data.h"
#include "variant.h"

namespace enc8::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

Config config_of(const Variant& variant) { return variant.convert().source.config; }

// The original DETR's checkpoint, with a name or a text in its pickle replaced.
tools::FloatModel original_detr(const std::string& text, const std::string& replacement,
                                const tools::ImportFlags& flags = {}) {
  std::string file = contents_of(fixture_folder("detr-original") / "legacy.pth");
  file.replace(file.find(text), text.size(), replacement);
  return tools::import_model(Scratch().write("detr.pth", file), flags);
}

TEST_CASE("A flag may repeat the checkpoint's settings, and may not contradict them") {
  Variant bert("bert");
  bert.flags.given = {4, "post", "gelu", 1e-12};
  CHECK(same_file(bert.convert(), fixture("bert")));
  bert.flags.given = {.heads = 8};
  CHECK_REFUSED(bert.convert(), "--heads says 8, but config.json: num_attention_heads says 4");
  bert.flags.given = {.norm = "pre"};
  CHECK_REFUSED(bert.convert(), "--norm says pre");
  bert.flags.given = {.activation = "gelu-tanh"};
  CHECK_REFUSED(bert.convert(), "hidden_act says gelu");
  CHECK(config_of(bert.set("hidden_act", "gelu_new")).activation == Activation::kGeluTanh);
  bert.flags.given = {.epsilon = 1e-5};
  CHECK_REFUSED(bert.convert(), "layer_norm_eps says 1e-12");

  Variant early("roberta");
  early.flags.family = "bert";
  CHECK_REFUSED(early.convert(), "--family bert");
  CHECK_REFUSED(early.set("model_type", nullptr).convert(), "contradicts --family bert");

  Variant fixed("distilbert");
  fixed.flags.given.epsilon = 1e-5;
  CHECK_REFUSED(fixed.convert(), "--eps says 1e-05");
  CHECK_REFUSED(tools::import_model(fixture_folder("detr-original") / "zip.pth", {.given = {.heads = 2}}),
                "args: nheads says 4");
}

TEST_CASE("A count may be written with a point, and no number may be NaN") {
  CHECK(same_file(Variant("bert").set("num_attention_heads", 4.0).convert(), fixture("bert")));
  CHECK_REFUSED(Variant("bert").set("num_attention_heads", 4.5).convert(), "must be a whole number");
  const Variant sentence("sentence");
  sentence.folder.write("sentence_bert_config.json", R"({"max_seq_length": NaN})");
  CHECK_REFUSED(sentence.convert(), "max_seq_length must be a number");
}

TEST_CASE("Two names for one setting must agree") {
  CHECK_REFUSED(Variant("distilbert").set("num_attention_heads", 2).convert(), "num_attention_heads says 2");
  CHECK_REFUSED(Variant("whisper").set("num_hidden_layers", 1).convert(), "num_hidden_layers says 1");
  CHECK_REFUSED(Variant("post-relu").set("num_layers", 1).convert(), "num_layers says 1");
  CHECK_REFUSED(Variant("post-relu").set("dim_feedforward", 64).convert(), "dim_feedforward");
  CHECK_REFUSED(Variant("vit").set("head_dim", 4).convert(), "head_dim");
  CHECK_REFUSED(Variant("vit").set("patch_size", 2).convert(), "patch_size");
  CHECK_REFUSED(Variant("vit").set("qkv_bias", false).convert(), "qkv_bias");
}

TEST_CASE("A key that transformers ignores is harmless, unless a later version wrote it") {
  const std::string name = GENERATE("bert", "distilbert", "roberta", "vit", "whisper", "detr");
  Variant noted(name);
  noted.set("gradient_checkpointing", true).set("num_beams", 4).set("attention_span", 7);
  const Converted converted = noted.convert();
  CHECK(same_file(converted, fixture(name)));
  CHECK(setting(converted.source, "ignored") ==
        "attention_span from config.json: transformers does not read it");

  CHECK_REFUSED(noted.set("transformers_version", "5.100.0.dev0").convert(), "attention_span");
  CHECK(same_file(noted.set("attention_span", nullptr).convert(), fixture(name)));
}

TEST_CASE("The config of a bare stack may have only keys that are known") {
  Variant bare("post-relu");
  bare.set("d_model", 32)
      .set("num_layers", 2)
      .set("dropout", 0.1)
      .set("learning_rate", 1e-3)
      .set("num_classes", 3);
  CHECK(same_file(bare.convert(), fixture("post-relu")));
  CHECK_REFUSED(bare.set("residual_scale", 0.5).convert(), "residual_scale");
  bare.flags.prefix = "layers";
  CHECK(same_file(bare.convert(), fixture("post-relu")));
  CHECK_REFUSED(Variant("post-relu").set("causal", true).convert(), "causal");
}

TEST_CASE("An option in args that speaks of the layers is applied or refused") {
  CHECK_REFUSED(original_detr("nheads", "causal", {{4, "post", "relu"}}), "args sets causal");
  CHECK(original_detr("nheads", "epochs", {{4, "post", "relu"}}).config.heads == 4);
  CHECK(original_detr("nheads", "queues", {{4, "post", "relu"}}).config.heads == 4);
}

TEST_CASE("A script's options may be saved under another key than args") {
  using namespace std::string_literals;
  CHECK(setting(original_detr("\4\0\0\0args"s, "\6\0\0\0config"s), "heads") == "4 from config: nheads");
}

TEST_CASE("An early config has no model_type, and may lack the activation") {
  const std::string name = GENERATE("bert", "distilbert", "roberta", "vit", "whisper");
  Variant early(name);
  early.set("model_type", nullptr)
      .set("hidden_act", nullptr)
      .set("activation", nullptr)
      .set("activation_function", nullptr);
  CHECK(same_file(early.convert(), fixture(name)));
}

TEST_CASE("Without a class either, the config tells BERT from RoBERTa only where that is plain") {
  Variant google("sentence");
  google.set("model_type", nullptr)
      .set("architectures", nullptr)
      .set("pad_token_id", nullptr)
      .set("directionality", "bidi");
  CHECK(same_file(google.without("tokenizer_config.json").convert(), fixture("sentence")));
  CHECK_REFUSED(google.set("pad_token_id", 1).convert(), "--family");
  google.put("embeddings.token_type_embeddings.weight", {1, 32}).set("type_vocab_size", 1);
  CHECK(google.convert().source.family == "roberta");
}

TEST_CASE("RoBERTa without a config has the epsilon of its releases") {
  Variant roberta("roberta");
  CHECK(config_of(roberta.set("layer_norm_eps", nullptr)).epsilon == 1e-12f);  // as in RobertaConfig
  roberta.flags = {.given = {4, "post", "gelu"}, .family = "roberta"};
  CHECK(config_of(roberta.without("config.json")).epsilon == 1e-5f);
}

TEST_CASE("The layout of features comes from batch_first") {
  CHECK(config_of(Variant("post-relu")).layout == Layout::kDefault);
  CHECK(config_of(Variant("post-relu").set("batch_first", false)).layout == Layout::kSequenceFirst);
  const Converted converted = Variant("post-relu").set("batch_first", true).convert();
  CHECK(converted.source.config.layout == Layout::kBatchFirst);
  CHECK(setting(converted.source, "layout") == "batch first from config.json: batch_first");
}

TEST_CASE("DETR needs its positions, and a bare stack does not") {
  CHECK(fixture("post-relu").source.config.positions == PositionKind::kOptional);
  CHECK(fixture("detr").source.config.positions == PositionKind::kSine2d);
  CHECK(config_of(Variant("detr").set("position_embedding_type", "learned")).positions ==
        PositionKind::kLearned2d);
  CHECK_REFUSED(Variant("detr").set("position_embedding_type", "rotary").convert(),
                "position_embedding_type");
  CHECK(tools::import_model(fixture_folder("detr-original") / "zip.pth", {}).config.positions ==
        PositionKind::kSine2d);

  Variant state("post-relu");
  CHECK(config_of(state.rename("^", "transformer.encoder.")).positions == PositionKind::kOptional);
  CHECK(config_of(state.put("query_embed.weight", {5, 32})).positions == PositionKind::kSine2d);
  CHECK(config_of(state.put("backbone.1.row_embed.weight", {50, 16})).positions == PositionKind::kLearned2d);
}

TEST_CASE("The padding id is the tokenizer's, and the config's only without one") {
  Variant bert("bert");
  CHECK(config_of(bert.set("pad_token_id", 7)).padding_id == 0);
  fs::copy(data_path("tokenizers/unigram/tokenizer.json"), bert.folder.path());
  const Converted unigram = bert.convert();
  CHECK_FALSE(unigram.source.tokenizer);
  CHECK(unigram.source.config.padding_id == 3);
  CHECK(config_of(bert.without("tokenizer.json").without("vocab.txt")).padding_id == 7);
  CHECK(config_of(bert.set("pad_token_id", -1)).padding_id == -1);
  CHECK(fixture("roberta").source.config.padding_id == 1);
}

TEST_CASE("A pair has the token types that the tokenizer passes") {
  const auto pair_types = [](const Variant& variant) {
    return setting(variant.convert().source, "pair types");
  };
  CHECK(pair_types(Variant("bert")) == "0 and 1 from tokenizer_config.json: tokenizer_class");
  CHECK(pair_types(Variant("bert").set("model_input_names", {"input_ids"}, "tokenizer_config.json")) ==
        "all 0 from tokenizer_config.json: model_input_names");
  CHECK_THAT(pair_types(Variant("distilbert")), ContainsSubstring("all 0"));
}

TEST_CASE("A settings file that cannot be read is never taken for one that is absent") {
  const auto [name, file] =
      GENERATE(table<std::string, std::string>({{"sentence", "config.json"},
                                                {"sentence", "tokenizer_config.json"},
                                                {"sentence", "special_tokens_map.json"},
                                                {"sentence", "added_tokens.json"},
                                                {"sentence", "tokenizer.json"},
                                                {"sentence", "vocab.txt"},
                                                {"sentence", "modules.json"},
                                                {"sentence", "sentence_bert_config.json"},
                                                {"sentence", "config_sentence_transformers.json"},
                                                {"sentence", "1_Pooling/config.json"},
                                                {"sentence", "2_Normalize"},
                                                {"roberta", "tokenizer.json"},
                                                {"vit", "preprocessor_config.json"},
                                                {"vit", "processor_config.json"}}));
  const Variant broken(name);
  fs::remove(broken.folder / file);
  make_link("gone", broken.folder / file);
  CHECK_REFUSED(broken.convert(), file);
  if (!file.ends_with(".json")) return;
  for (const char* contents : {"", "null", "7"}) {
    fs::remove(broken.folder / file);
    broken.folder.write(file, contents);
    CHECK_REFUSED(broken.convert(), file);
  }
}

TEST_CASE("A config may name its weights' file") {
  Variant named("bert");
  fs::copy(fixture_folder("bert") / "model.safetensors", named.folder / "tuned.safetensors");
  named.put("classifier.bias", {3}, 9).set("transformers_weights", "tuned.safetensors");
  CHECK(same_file(named.convert(), fixture("bert")));
  CHECK_REFUSED(named.set("transformers_weights", "gone.safetensors").convert(), "gone.safetensors");
  CHECK_REFUSED(named.set("transformers_weights", "../tuned.safetensors").convert(), "outside");
}

TEST_CASE("A processor's settings for images overrule the older file") {
  const json settings = {{"size", {{"height", 8}, {"width", 12}}}, {"image_mean", {0.1, 0.2, 0.3}}};
  Variant vit("vit");
  CHECK(same_file(vit.set("processor_class", "Own", "processor_config.json").convert(), fixture("vit")));
  CHECK(vit.set("image_processor", settings, "processor_config.json").convert().source.image_preparation ==
        settings.dump());

  Variant deit("vit");
  deit.write("preprocessor_config.json",
             {{"image_processor_type", "DeiTImageProcessor"}, {"size", 16}, {"crop_size", settings["size"]}});
  CHECK(setting(deit.convert().source, "image files") == "yes from preprocessor_config.json");
}

}  // namespace
}  // namespace enc8::testing
