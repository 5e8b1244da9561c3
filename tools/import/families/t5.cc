// The encoder of T5, of its version 1.1 and of Flan-T5.

#include <cmath>

#include "import/heads.h"
#include "import/relative_bias.h"
#include "import/stack.h"
#include "import/tokens.h"
#include "import/unread_keys.h"

namespace enc8::tools {
namespace {

constexpr StackKeys kKeys = {.width = "d_model|hidden_size",
                             .ffn_size = "d_ff",
                             .layers = "num_layers|num_hidden_layers",
                             .heads = "num_heads|num_attention_heads",
                             .activation = "dense_act_fn",
                             .epsilon = "layer_norm_epsilon",
                             .head_size = "d_kv|head_dim"};

constexpr std::string_view kHarmlessKeys = "n_positions|num_decoder_layers|scale_decoder_outputs";

// Nothing in T5 limits a text's length, but a session needs a limit.
constexpr size_t kMaxTokens = 8192;

// feed_forward_proj names the block, such as "gated-silu". Two keys that are derived from it prevail if
// saved.
void read_layers(Reading& reading) {
  const JsonValue projection = reading.config["feed_forward_proj"];
  std::string activation = projection ? projection.text() : "relu";
  const bool named_gated = activation.starts_with("gated-");
  if (named_gated)
    activation = activation == "gated-gelu" ? "gelu_new" : activation.substr(activation.find('-') + 1);
  activation = activation_name(activation_named(activation, projection.name()));

  const bool has_gate =
      reading.tensors.has(reading.location.layer(0).append(reading.family().layer.gate) + ".weight");
  const bool gated = reading.config["is_gated_act"].flag(reading.from_transformers ? named_gated : has_gate);
  read_stack(reading, {.keys = kKeys,
                       .pre_norm = true,
                       .activation = activation,
                       .epsilon = 1e-6f,
                       .final_norm = "encoder.final_layer_norm",
                       .gated = gated,
                       .rms_norm = true});

  // Other models divide their scores by this, and so does enc8.
  const float scale = std::sqrt(static_cast<float>(reading.model.config.head_size));
  for (FloatLayer& layer : reading.model.layers) {
    Affine& query = layer.attention.query;
    query = scaled_outputs(query, std::vector(query.weight.rows, scale));
  }
}

void read(Reading& reading) {
  Tensors& tensors = reading.tensors;
  const Weights table =
      tensors.take(reading.location.layer(0) + "layer.0.SelfAttention.relative_attention_bias.weight",
                   {Tensors::kAny, Tensors::kAny});
  read_layers(reading);

  Buckets buckets = {.count = table.rows};
  reading.require_size(buckets.count, "relative_attention_num_buckets");
  if (const JsonValue distance = reading.config["relative_attention_max_distance"])
    buckets.max_distance = distance.count();
  use_relative_bias(reading, table, buckets);

  // The table of words is saved under either name, or both.
  const std::string& module = reading.location.module;
  if (tensors.has(module + "shared.weight"))
    tensors.take(module + "shared.weight", {Tensors::kAny, Tensors::kAny});
  read_words(reading, tensors.module(module, "encoder.embed_tokens|shared") + ".weight", "");
  reading.model.config.max_tokens = kMaxTokens;
  read_tokenizing(reading);
  read_head(reading);
  account_for_config(reading, kHarmlessKeys);
}

}  // namespace

extern const Family kT5 = {.name = "t5",
                           .model_types = "t5",
                           .classes = "T5|T5Encoder",
                           .own_key = "d_kv",
                           .stack = "encoder.block",
                           .layer = {.query = "layer.0.SelfAttention.q",
                                     .key = "layer.0.SelfAttention.k",
                                     .value = "layer.0.SelfAttention.v",
                                     .out = "layer.0.SelfAttention.o",
                                     .attention_norm = "layer.0.layer_norm",
                                     .up = "layer.1.DenseReluDense.wi|layer.1.DenseReluDense.wi_1",
                                     .down = "layer.1.DenseReluDense.wo",
                                     .feed_forward_norm = "layer.1.layer_norm",
                                     .gate = "layer.1.DenseReluDense.wi_0"},
                           .read = read};

}  // namespace enc8::tools
