// ModernBERT, which includes Granite's embedders. Its layers have rotary positions, and most have a window.

#include <cmath>

#include "import/heads.h"
#include "import/leftovers.h"
#include "import/stack.h"
#include "import/tokens.h"
#include "import/unread_keys.h"

namespace enc8::tools {
namespace {

constexpr StackKeys kKeys = {.width = "hidden_size",
                             .ffn_size = "intermediate_size",
                             .layers = "num_hidden_layers",
                             .heads = "num_attention_heads",
                             .activation = "hidden_activation",
                             .epsilon = "norm_eps"};

// The released configs have BERT's keys too, which the model never reads. Granite's names a kind of positions
// that it does not have.
constexpr std::string_view kHarmlessKeys =
    "position_embedding_type|hidden_act|layer_norm_eps|classifier_*|deterministic_flash_attn|"
    "reference_compile|repad_logits_with_grad|sparse_pred*";

constexpr const char* kGlobal = "full_attention";
constexpr const char* kLocal = "sliding_attention";

size_t positive_count(const JsonValue& key, size_t if_absent) {
  if (key && key.count() == 0) key.refuse("and it must be at least 1");
  return key ? key.count() : if_absent;
}

// transformers 5 has an object for each kind of layer, where 4 had `old_key`.
double read_theta(Reading& reading, const std::string& kind, const std::string& old_key, double if_absent) {
  const JsonValue parameters = reading.config["rope_parameters"][kind];
  for (const JsonValue& object : {parameters, reading.config["rope_scaling"]}) {
    for (const char* key : {"rope_type", "type"})
      object[key].require_if_present(R"("default")", "and enc8 implements only plain rotary positions");
  }
  const JsonValue theta = parameters["rope_theta"].otherwise(reading.config[old_key]);
  refuse_unread(parameters);
  refuse_unread(reading.config["rope_scaling"]);
  if (theta && !(theta.number() >= 1)) theta.refuse("and it must be at least 1");
  const double value = theta ? theta.number() : if_absent;
  reading.report(kind == kGlobal ? "global theta" : "local theta", value,
                 theta ? theta.name() : "the architecture's default");
  return value;
}

std::vector<double> rotary_frequencies(double theta, size_t head_size) {
  std::vector<double> frequencies(head_size / 2);
  for (size_t i = 0; i < frequencies.size(); ++i)
    frequencies[i] = std::pow(theta, -static_cast<double>(i) / static_cast<double>(frequencies.size()));
  return frequencies;
}

// How far a local layer sees to each side.
size_t read_window(Reading& reading) {
  const JsonValue both_sides = reading.config["local_attention"], one_side = reading.config["sliding_window"];
  Agreed<size_t> window;
  if (both_sides) window.state(both_sides.count() / 2, both_sides.name() + ", halved,");
  if (one_side) window.state(one_side.count(), one_side.name());
  window.assume(64, "the architecture's default");
  if (window.value == 0)
    one_side.otherwise(both_sides).refuse("and a window must reach a token's neighbours");
  reading.report("window", *window.value,
                 one_side || both_sides ? one_side.otherwise(both_sides).name() : window.origin);
  return *window.value;
}

std::vector<bool> find_local_layers(const Reading& reading) {
  const JsonValue types = reading.config["layer_types"];
  const std::vector<JsonValue> listed = types.elements();
  const size_t period = positive_count(reading.config["global_attn_every_n_layers"], 3);
  std::vector<bool> local(reading.model.config.layers);
  if (types && listed.size() != local.size())
    types.refuse("but there are " + std::to_string(local.size()) + " layers");
  for (size_t i = 0; i < local.size(); ++i) {
    local[i] = types ? listed[i].text() == kLocal : i % period != 0;
    if (types && !local[i] && listed[i].text() != kGlobal) listed[i].refuse("which is not implemented");
  }
  return local;
}

void read_positions(Reading& reading) {
  Config& config = reading.model.config;
  reading.require_size(config.head_size, "head_dim");
  if (config.head_size % 2 != 0)
    throw Error("rotary positions need an even head size, not ", config.head_size);

  // To transformers 4, a local theta of null meant the global one.
  const double global_theta = read_theta(reading, kGlobal, "global_rope_theta", 160000);
  const bool is_null = reading.config.members().contains("local_rope_theta");
  const double local_theta = read_theta(reading, kLocal, "local_rope_theta", is_null ? global_theta : 10000);
  refuse_unread(reading.config["rope_parameters"]);

  const size_t window = read_window(reading);
  const std::vector<bool> local = find_local_layers(reading);
  for (size_t i = 0; i < local.size(); ++i) {
    FloatAttention& attention = reading.model.layers[i].attention;
    attention.frequencies = rotary_frequencies(local[i] ? local_theta : global_theta, config.head_size);
    if (local[i]) attention.window = config.window = window;
  }
  config.rotary = true;
  config.max_tokens = positive_count(reading.config["max_position_embeddings"], 8192);
  reading.report("positions", config.max_tokens, "rotary");
}

// transformers would drop a bias that the config does not ask for, and make up one that is missing.
void require_bias(const Reading& reading, const Affine& module, const char* key) {
  const bool stored = module.bias.tensor.has_value();
  if (reading.config[key].flag(false) != stored)
    throw Error("the weights have ", stored ? "a" : "no", " bias, which does not fit ", key,
                " in config.json");
}

void require_biases(const Reading& reading) {
  const FloatLayer& layer = reading.model.layers[0];
  for (const auto& [key, module] :
       {std::pair("attention_bias", &layer.attention.query),
        std::pair("attention_bias", &layer.attention.out), std::pair("mlp_bias", &layer.feed_forward.up),
        std::pair("mlp_bias", &layer.feed_forward.down), std::pair("norm_bias", &layer.feed_forward.norm)}) {
    require_bias(reading, *module, key);
  }
}

// All three tasks have the same layers, under the same names.
FloatHead read_task_head(Reading& reading, HeadKind kind) {
  const JsonValue& settings = reading.config;
  const size_t width = reading.model.config.width;
  const std::string module = reading.location.outer() + "head.";
  FloatHead head;
  if (kind == HeadKind::kClassifier) {
    const JsonValue pooling = settings["classifier_pooling"];
    const bool mean = pooling.equals(R"("mean")");
    if (!mean) pooling.require_if_present(R"("cls")", "and it must be cls or mean");
    head.pooling = {mean ? PoolingMode::kMean : PoolingMode::kFirstToken};
  }
  const JsonValue activation = settings["classifier_activation"];
  const auto take = [&](const char* name, const std::vector<size_t>& shape, const char* bias_key) {
    const Affine part = reading.tensors.take_affine(module + name, shape, /*needs_bias=*/false);
    require_bias(reading, part, bias_key);
    return part;
  };
  head.steps = {{.linear = take("dense", {width, width}, "classifier_bias"),
                 .activation = activation ? head_activation_named(activation) : HeadActivation::kGelu,
                 .norm = take("norm", {width}, "norm_bias"),
                 .epsilon = reading.model.config.epsilon},
                read_output_step(reading, "classifier", width)};
  refuse_tensors_under(reading, module);
  return head;
}

void read(Reading& reading) {
  if (!reading.from_transformers)
    throw Error(
        "ModernBERT's weights do not tell its windows and rotary positions. Put its config.json beside them");
  read_stack(reading, {.keys = kKeys,
                       .pre_norm = true,
                       .activation = "gelu",
                       .epsilon = 1e-5f,
                       .final_norm = "final_norm",
                       .gated = true,
                       .first_norm = false});
  require_biases(reading);
  read_positions(reading);

  const std::string embeddings = reading.location.module + "embeddings.";
  TokenStem& stem = read_words(reading, embeddings + "tok_embeddings.weight", "decoder.weight");
  stem.norm = reading.tensors.take_affine(embeddings + "norm", {reading.model.config.width},
                                          reading.config["norm_bias"].flag(false));
  refuse_tensors_under(reading, embeddings);
  read_tokenizing(reading);
  read_head(reading, TaskHeads{"ForSequenceClassification",
                               [&](HeadKind kind) { return read_task_head(reading, kind); }});
  account_for_config(reading, kHarmlessKeys);
}

}  // namespace

extern const Family kModernBert = {.name = "modernbert",
                                   .model_types = "modernbert",
                                   .classes = "ModernBert",
                                   .own_key = "local_attention",
                                   .stack = "layers",
                                   .layer = {.query = "attn.Wqkv",
                                             .key = "attn.Wqkv",
                                             .value = "attn.Wqkv",
                                             .out = "attn.Wo",
                                             .attention_norm = "attn_norm",
                                             .up = "mlp.Wi",
                                             .down = "mlp.Wo",
                                             .feed_forward_norm = "mlp_norm",
                                             .gate = "mlp.Wi"},
                                   .read = read,
                                   .implemented_keys = "rope_parameters"};

}  // namespace enc8::tools
