#include <cmath>
#include <map>

#include "import/reading.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

template <class T>
struct Found {
  // The first to be offered wins.
  Found& offer(const std::optional<T>& candidate, const std::string& from) {
    if (candidate && !value) *this = {candidate, from};
    return *this;
  }

  Found& offer(const ConfigFile& file, std::string_view keys) {
    for (const std::string& key : alternatives(keys)) {
      if (!value) offer(file.get<T>(key), file.origin(key));
    }
    return *this;
  }

  std::optional<T> value;
  std::string origin;
};

Activation activation_named(const std::string& name, const std::string& origin) {
  static const std::map<std::string, Activation> kNames = {{"relu", Activation::kRelu},
                                                           {"gelu", Activation::kGelu},
                                                           {"gelu_python", Activation::kGelu},
                                                           {"gelu-tanh", Activation::kGeluTanh},
                                                           {"gelu_new", Activation::kGeluTanh},
                                                           {"gelu_pytorch_tanh", Activation::kGeluTanh},
                                                           {"gelu_fast", Activation::kGeluTanh},
                                                           {"gelu_accurate", Activation::kGeluTanh},
                                                           {"gelu_python_tanh", Activation::kGeluTanh}};
  if (kNames.contains(name)) return kNames.at(name);
  if (name == "glu") {
    throw Error("the activation glu (", origin,
                ") halves the hidden size, so DETR's own layer cannot run with it, nor can enc8");
  }
  throw Error("the activation ", quote(name), " (", origin,
              ") is not implemented; enc8 has relu, gelu and gelu-tanh");
}

}  // namespace

void refuse_unimplemented(const Reading& reading) {
  struct Rule {
    const char* key;
    nlohmann::json harmless;
    const char* otherwise;
  };
  const Rule rules[] = {
      {"is_decoder", false, "a decoder"},
      {"is_causal", false, "a decoder"},
      {"add_cross_attention", false, "cross-attention"},
      {"pruned_heads", nlohmann::json::object(), "pruned heads"},
      {"feed_forward_type", "original", "a gated feed-forward block"},
      {"rope_parameters", nullptr, "rotary positions"},
      {"rope_theta", nullptr, "rotary positions"},
      {"rotary_emb_base", nullptr, "rotary positions"},
      {"relative_attention", false, "relative positions"},
      {"quantization_config", nullptr, "weights that are already quantized"},
      {"auto_map", nullptr, "a model with Python code of its own"},
  };
  const ConfigFile& config = reading.config;
  for (const Rule& rule : rules) {
    if (config.has(rule.key) && config.json().at(rule.key) != rule.harmless) {
      config.refuse(rule.key, std::string("and enc8 does not implement ") + rule.otherwise);
    }
  }
  // DETR has this key too, but its positions are an input, whichever way they are made.
  if (reading.family().input != InputKind::kFeatures &&
      config.get<std::string>("position_embedding_type").value_or("absolute") != "absolute") {
    config.refuse("position_embedding_type", "and enc8 implements only absolute positions");
  }
}

void read_settings(Reading& reading) {
  const ImportFlags& flags = reading.flags;
  const Family& family = reading.family();
  const ConfigFile& arguments = reading.arguments;
  Found<size_t> heads;
  Found<std::string> norm, activation;
  Found<double> epsilon;

  heads.offer(flags.given.heads, "--heads")
      .offer(reading.config, family.keys.heads)
      .offer(arguments, "nheads");
  norm.offer(flags.given.norm, "--norm");
  if (const auto first = reading.config.get<bool>("norm_first");
      first && family.input == InputKind::kFeatures) {
    norm.offer(*first ? "pre" : "post", reading.config.origin("norm_first"));
  }
  if (const auto pre_norm = arguments.get<bool>("pre_norm"))
    norm.offer(*pre_norm ? "pre" : "post", arguments.origin("pre_norm"));
  if (reading.config.has("model_type"))
    norm.offer(family.pre_norm ? "pre" : "post", reading.config.origin("model_type"));
  activation.offer(flags.given.activation, "--activation")
      .offer(reading.config, family.keys.activation)
      .offer(arguments, "activation|transformer_activation");
  if (arguments.has("nheads") && arguments.has("pre_norm") &&
      reading.location.module.ends_with("transformer.encoder.")) {
    activation.offer("relu", "args of DETR's training script, which has no other");
  }
  epsilon.offer(flags.given.epsilon, "--eps")
      .offer(reading.config, family.keys.epsilon)
      .offer(arguments, "layer_norm_eps");

  const std::string fallback = "the model file";
  heads.offer(flags.fallback.heads, fallback);
  norm.offer(flags.fallback.norm, fallback);
  activation.offer(flags.fallback.activation, fallback);
  epsilon.offer(flags.fallback.epsilon, fallback).offer(family.epsilon, "the architecture's default");

  if (!heads.value || !norm.value || !activation.value) {
    throw Error("the weights do not tell every setting, and no config gives the rest. Pass",
                heads.value ? "" : " --heads N", norm.value ? "" : " --norm pre|post",
                activation.value ? "" : " --activation relu|gelu|gelu-tanh");
  }
  Config& config = reading.model.config;
  config.heads = *heads.value;
  config.pre_norm = *norm.value == "pre";
  config.activation = activation_named(*activation.value, activation.origin);
  config.epsilon = *epsilon.value < 1e30 ? static_cast<float>(*epsilon.value) : 0;
  if (config.heads == 0 || config.width % config.heads != 0) {
    throw Error(config.heads, " heads (", heads.origin, ") do not divide the width of ", config.width);
  }
  config.head_size = config.width / config.heads;
  if (!std::isnormal(config.epsilon) || config.epsilon < 0) {
    throw Error("epsilon is ", *epsilon.value, " (", epsilon.origin, "), and must be a positive float");
  }

  reading.report("heads", config.heads, heads.origin);
  reading.report("norm", *norm.value, norm.origin);
  reading.report("activation", *activation.value, activation.origin);
  reading.report("epsilon", config.epsilon, epsilon.origin);
}

}  // namespace enc8::tools
