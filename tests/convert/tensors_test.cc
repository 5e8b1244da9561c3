// Every tensor is converted, known to be harmless, or refused by name.

#include "variant.h"

namespace enc8::testing {
namespace {

TEST_CASE("An adapter is refused, with how to merge it") {
  Variant beside("sentence");
  CHECK_REFUSED(beside.set("peft_type", "LORA", "adapter_config.json").convert(), "merge_and_unload");
  CHECK_REFUSED(tools::import_model(beside.without("model.safetensors").folder.path(), {}),
                "adapter_config.json");

  Variant unmerged("sentence");
  unmerged.rename("^", "base_model.model.").rename("value\\.", "value.base_layer.");
  CHECK_REFUSED(unmerged.convert(), "merge_and_unload");
  CHECK_REFUSED(Variant("sentence").put("encoder.layer.0.output.dense.lora_A.weight", {2, 48}).convert(),
                "merge_and_unload");
}

TEST_CASE("A norm beside the layers is refused, whatever its name and prefix") {
  const std::string prefix = GENERATE("", "sentence_encoder.", "net.", "model.blocks.");
  const std::string norm = GENERATE("layer_norm", "ln_f", "layernorm_embedding", "output_norm", "fc_norm");
  Variant bare("post-relu");
  if (!prefix.empty()) bare.rename("^", prefix.c_str());
  CHECK_REFUSED(bare.put(prefix + norm + ".weight", {32}).convert(), norm + ".weight");
}

TEST_CASE("A norm is refused in the other places where code may keep one") {
  CHECK_REFUSED(Variant("bert").put("bert.encoder.LayerNorm.weight", {32}).convert(), "encoder.LayerNorm");
  CHECK_REFUSED(Variant("sentence").put("encoder.ln.weight", {32}).convert(), "encoder.ln");
  CHECK_REFUSED(Variant("distilbert").put("distilbert.final_norm.weight", {32}).convert(), "final_norm");
  CHECK_REFUSED(Variant("vit").put("vit.pre_layernorm.weight", {32}).convert(), "pre_layernorm");
  CHECK_REFUSED(Variant("whisper").put("encoder.ln_post.weight", {32}).convert(), "ln_post");
  CHECK_REFUSED(Variant("post-relu").put("layers.norm.weight", {32}).convert(), "layers.norm");

  Variant outside("post-relu");
  CHECK_REFUSED(outside.rename("^", "encoder.").put("norm.weight", {32}).convert(), "--prefix \"encoder\"");
  outside.flags.prefix = "encoder";
  CHECK(same_file(outside.convert(), fixture("post-relu")));
}

TEST_CASE("What could act between the layers is refused") {
  CHECK_REFUSED(Variant("post-relu").put("mixer.weight", {32, 32}).convert(), "mixer");
  CHECK_REFUSED(Variant("post-relu").put("gate.0.weight", {8, 32}).put("gate.2.weight", {32, 8}).convert(),
                "gate");
  CHECK_REFUSED(Variant("post-relu").put("rotary_emb.inv_freq", {4}).convert(), "rotary_emb");
  CHECK_REFUSED(Variant("post-relu").put("alpha", {1}).convert(), "alpha");
  CHECK_REFUSED(Variant("sentence").put("encoder.relative_attention_bias.weight", {32, 4}).convert(),
                "relative_attention_bias");
}

TEST_CASE("Input stages, other heads, decoders and training state are harmless") {
  Variant bare("post-relu");
  bare.put("embedding.weight", {9, 32})
      .put("pos_encoder.pe", {9, 1, 32})
      .put("cls_token", {1, 1, 32})
      .put("lift.weight", {32, 3});
  bare.put("sentiment.0.weight", {32}).put("sentiment.1.weight", {2, 32}).put("sentiment.1.bias", {2});
  bare.put("decoder.norm.weight", {32})
      .put("decoder.linear.weight", {32, 32})
      .put("optimizer.state.step", {})
      .put("rng_state", {16});
  CHECK(same_file(bare.convert(), fixture("post-relu")));

  Variant pretrained("distilbert");
  pretrained.put("vocab_layer_norm.weight", {32}).put("qa_outputs.weight", {2, 32});
  CHECK(same_file(pretrained.convert(), fixture("distilbert")));
}

TEST_CASE("A classifier with more tensors than the library's is refused") {
  CHECK_REFUSED(Variant("roberta").put("classifier.norm.weight", {32}).convert(), "classifier.norm");
  Variant own("bert");
  CHECK(same_file(own.set("architectures", {"WeightedBertForSequenceClassification"}).convert(),
                  fixture("bert")));
  CHECK_REFUSED(own.put("hidden.weight", {32, 32}).convert(), "hidden.weight");
}

TEST_CASE("Tied words may be saved under the masked-word head's name alone") {
  const auto [name, tied] = GENERATE(table<std::string, std::string>({{"bert", "cls.predictions.decoder"},
                                                                      {"roberta", "lm_head.decoder"},
                                                                      {"distilbert", "vocab_projector"}}));
  Variant once(name);
  CHECK(same_file(once.rename(".*word_embeddings", tied.c_str()).convert(), fixture(name)));
  CHECK_REFUSED(once.set("tie_word_embeddings", false).convert(), "word_embeddings");
}

}  // namespace
}  // namespace enc8::testing
