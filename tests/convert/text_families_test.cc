// The settings of ModernBERT, MPNet and T5. Their fixtures' outputs are tested with all the others.

#include "variant.h"

namespace enc8::testing {
namespace {

TEST_CASE("ModernBERT's settings mean the same in each version's spelling") {
  const Converted released = fixture("modernbert");
  Variant newer("modernbert");
  for (const char* key :
       {"global_rope_theta", "local_rope_theta", "global_attn_every_n_layers", "local_attention"})
    newer.set(key, nullptr);
  newer.set("layer_types", {"full_attention", "sliding_attention", "full_attention"})
      .set("rope_parameters/full_attention/rope_theta", 500)
      .set("rope_parameters/sliding_attention/rope_theta", 20)
      .set("sliding_window", 5);
  CHECK(same_file(newer.convert(), released));

  CHECK(same_file(Variant("modernbert").set("local_rope_theta", nullptr).convert(),
                  Variant("modernbert").set("local_rope_theta", 500).convert()));
  CHECK(same_file(Variant("modernbert").rename("^model.embeddings.tok_embeddings", "decoder").convert(),
                  released));

  const Config config = Model::open(released.file.bytes())->config();
  CHECK((config.rotary && config.gated && !config.rms_norm && !config.relative_bias));
  CHECK(config.window == 5);
  CHECK(config.max_tokens == 80);
}

TEST_CASE("A setting of ModernBERT that is not implemented is refused by name") {
  const auto refused = [](const std::string& key, const json& value, const std::string& text) {
    CHECK_REFUSED(Variant("modernbert-biased").set(key, value).convert(), text);
  };
  refused("rope_parameters/full_attention/rope_type", "yarn", "rope_type");
  refused("rope_parameters/sliding_attention/partial_rotary_factor", 0.5, "partial_rotary_factor");
  refused("rope_parameters/full_attention/rope_theta", 0, "rope_theta");
  refused("rope_parameters/rope_theta", 100, "rope_theta");
  refused("rope_scaling", {{"type", "linear"}, {"factor", 2}}, "rope_scaling");
  refused("layer_types/0", "chunked_attention", "chunked_attention");
  refused("layer_types", json::array({"full_attention"}), "there are 2 layers");
  refused("global_attn_every_n_layers", 0, "at least 1");
  refused("local_attention", 1, "local_attention");
  refused("local_attention", -1, "local_attention");
  refused("sliding_window", 3, "sliding_window says 3");
  refused("head_dim", 4, "head_dim");
  refused("num_attention_heads", 8, "even head size");
  refused("hidden_activation", "mish", "mish");
  for (const char* key : {"attention_bias", "mlp_bias", "norm_bias"}) refused(key, false, key);
  CHECK_REFUSED(Variant("modernbert").put("model.layers.0.attn_norm.weight", {32}).convert(), "attn_norm");
  CHECK_REFUSED(Variant("modernbert").without("config.json").convert(), "config.json");
}

TEST_CASE("MPNet pads with 1 whatever its config says, and needs its 32 buckets") {
  CHECK(same_file(Variant("mpnet").set("pad_token_id", 0).convert(), fixture("mpnet")));
  Variant few("mpnet");
  few.put("encoder.relative_attention_bias.weight", {16, 4});
  CHECK_REFUSED(few.convert(), "relative_attention_num_buckets");
  CHECK_REFUSED(few.set("relative_attention_num_buckets", 16).convert(), "expected (32, 4)");
}

TEST_CASE("T5's words may have either name, and its config must fit its weights") {
  CHECK(same_file(Variant("t5").rename("^shared", "encoder.embed_tokens").convert(), fixture("t5")));
  CHECK_REFUSED(Variant("t5").set("d_kv", 12).convert(), "d_kv");
  CHECK_REFUSED(Variant("t5").set("feed_forward_proj", "gated-gelu").convert(), "wi_0");
  CHECK_REFUSED(Variant("t5").set("feed_forward_proj", "mish").convert(), "feed_forward_proj");
  CHECK_REFUSED(Variant("t5-gated-gelu").set("feed_forward_proj", "relu").convert(), "wi_0");
  CHECK_REFUSED(Variant("t5").set("relative_attention_max_distance", 8).convert(), "max_distance is 8");
  // As in UMT5, which has one in every layer.
  const std::string own_bias = "encoder.block.1.layer.0.SelfAttention.relative_attention_bias.weight";
  CHECK_REFUSED(Variant("t5").put(own_bias, {32, 2}).convert(), own_bias);
}

TEST_CASE("Every distance falls into the bucket that PyTorch gives it") {
  const std::string table = "encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight";
  for (const auto& [name, expected] : read_arrays(fixture_folder("t5-buckets.safetensors"))) {
    CAPTURE(name);
    const size_t buckets = std::stoul(name);
    Variant t5("t5");
    t5.put(table, {buckets, 2}).set("relative_attention_num_buckets", buckets);
    t5.set("relative_attention_max_distance", expected.values.size() / 2);
    for (size_t bucket = 0; bucket < buckets; ++bucket)
      t5.arrays[table].values[2 * bucket] = static_cast<float>(bucket);
    CHECK(std::ranges::equal(t5.imported().relative_bias.row(0), expected.values));
  }
}

}  // namespace
}  // namespace enc8::testing
