// Each setting comes from the flags, the config and `args`, which must agree; or else from the model file
// that is being checked; or else from the family.

#include <cmath>
#include <limits>

#include "import/stack.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

constexpr const char* kModelFile = "the model file";
constexpr const char* kArchitecture = "the architecture in config.json";
constexpr const char* kDefault = "the architecture's default";

float checked_epsilon(double epsilon, const std::string& origin) {
  if (epsilon >= std::numeric_limits<float>::min() && epsilon < 1e30) return static_cast<float>(epsilon);
  throw Error("epsilon is ", epsilon, " (", origin, "), and must be a positive float");
}

// A config that names its architecture thereby gives that one's defaults.
bool has_defaults(const Reading& reading, const StackKind& kind) {
  return kind.code_is_known || reading.from_transformers || reading.config["model_type"];
}

Agreed<size_t> read_heads(const Reading& reading, const StackKind& kind) {
  Agreed<size_t> heads;
  heads.assume(reading.flags.given.heads, "--heads");
  heads.state_keys(reading, kind.keys.heads, "nheads|nhead|n_audio_head",
                   [](const JsonValue& key) { return key.count(); });
  heads.assume(reading.flags.fallback.heads, kModelFile);
  if (kind.heads != 0) heads.assume(kind.heads, kArchitecture);
  return heads;
}

Agreed<std::string> read_norm_order(const Reading& reading, const StackKind& kind) {
  const auto name = [](bool pre_norm) { return pre_norm ? "pre" : "post"; };
  Agreed<std::string> order;
  order.assume(reading.flags.given.norm, "--norm");
  order.state_keys(reading, kind.keys.pre_norm, "pre_norm|norm_first|normalize_before",
                   [&](const JsonValue& key) { return name(key.flag(false)); });
  if (reading.from_transformers) order.state(name(kind.pre_norm), kArchitecture);
  if (kind.code_is_known) order.state(name(kind.pre_norm), "the architecture");
  order.assume(reading.flags.fallback.norm, kModelFile);
  if (has_defaults(reading, kind)) order.assume(name(kind.pre_norm), kDefault);
  return order;
}

// Under the name that --activation has for it, so that two spellings agree.
Agreed<std::string> read_activation(const Reading& reading, const StackKind& kind) {
  Agreed<std::string> activation;
  if (const std::optional<std::string>& given = reading.flags.given.activation)
    activation.state(activation_name(activation_named(*given, "--activation")), "--activation");
  activation.state_keys(
      reading, kind.keys.activation, "activation|transformer_activation",
      [](const JsonValue& key) { return activation_name(activation_named(key.text(), key.name())); });
  activation.assume(reading.flags.fallback.activation, kModelFile);
  if (has_defaults(reading, kind) || kind.implied_by_arguments)
    activation.assume(std::string(kind.activation), kDefault);
  return activation;
}

Agreed<float> read_epsilon(const Reading& reading, const StackKind& kind) {
  const ImportFlags& flags = reading.flags;
  Agreed<float> epsilon;
  if (flags.given.epsilon) epsilon.state(checked_epsilon(*flags.given.epsilon, "--eps"), "--eps");
  epsilon.state_keys(reading, kind.keys.epsilon, "layer_norm_eps",
                     [](const JsonValue& key) { return checked_epsilon(key.number(), key.name()); });
  if (reading.from_transformers && kind.keys.epsilon.empty()) epsilon.state(kind.epsilon, kArchitecture);
  if (flags.fallback.epsilon)
    epsilon.assume(checked_epsilon(*flags.fallback.epsilon, kModelFile), kModelFile);
  epsilon.assume(kind.epsilon, kDefault);
  return epsilon;
}

}  // namespace

Activation activation_named(const std::string& name, const std::string& origin) {
  if (name == "relu") return Activation::kRelu;
  if (matches(name, "gelu|gelu_python")) return Activation::kGelu;
  if (matches(name, "gelu-tanh|gelu_new|gelu_pytorch_tanh|gelu_fast|gelu_accurate|gelu_python_tanh"))
    return Activation::kGeluTanh;
  if (matches(name, "silu|swish")) return Activation::kSilu;
  if (name == "glu") {
    throw Error("the activation glu (", origin,
                ") halves the hidden size, so DETR's own layer cannot run with it, nor can enc8");
  }
  throw Error("the activation ", quote(name), " (", origin,
              ") is not implemented; enc8 has relu, gelu, gelu-tanh and silu");
}

void read_layer_settings(Reading& reading, const StackKind& kind) {
  const Agreed<size_t> heads = read_heads(reading, kind);
  const Agreed<std::string> order = read_norm_order(reading, kind),
                            activation = read_activation(reading, kind);
  const Agreed<float> epsilon = read_epsilon(reading, kind);
  if (!heads.value || !order.value || !activation.value) {
    throw Error("the weights do not tell every setting, and no config gives the rest. Pass",
                heads.value ? "" : " --heads N", order.value ? "" : " --norm pre|post",
                activation.value ? "" : " --activation relu|gelu|gelu-tanh|silu");
  }

  Config& config = reading.model.config;
  config.heads = *heads.value;
  const size_t all_heads = reading.model.layers[0].attention.query.weight.rows;
  if (config.heads == 0 || all_heads % config.heads != 0)
    throw Error(config.heads, " heads (", heads.origin, ") do not divide the width of ", all_heads);
  config.head_size = all_heads / config.heads;
  reading.require_size(config.head_size, kind.keys.head_size);
  config.pre_norm = *order.value == "pre";
  config.activation = activation_named(*activation.value, activation.origin);
  config.epsilon = epsilon.value.value_or(0);

  reading.report("heads", config.heads, heads.origin);
  reading.report("head size", config.head_size, "the width and the heads");
  reading.report("norm", *order.value + (config.rms_norm ? ", RMS" : ""), order.origin);
  reading.report("activation", *activation.value + (config.gated ? ", gated" : ""), activation.origin);
  reading.report("epsilon", config.epsilon, epsilon.origin);
}

}  // namespace enc8::tools
