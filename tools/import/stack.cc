#include "import/stack.h"

#include "import/leftovers.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

// A gap in the numbering counts, so that the layer is reported as missing.
size_t count_layers(const Reading& reading) {
  size_t count = 0;
  for (size_t i = 0; i <= Config::kMaxLayers; ++i) {
    if (reading.tensors.has_any_under(reading.location.layer(i))) count = i + 1;
  }
  return count;
}

// transformers takes no more layers than the config asks for.
void read_depth(Reading& reading, std::string_view keys) {
  Agreed<size_t> layers;
  layers.state_keys(reading, keys, "", [](const JsonValue& key) { return key.count(); });
  if (!reading.from_transformers) layers.state(count_layers(reading), "the number of layers in the weights");
  layers.assume(count_layers(reading), "the weights");
  reading.model.config.layers = layers.value.value_or(0);
  reading.report("layers", reading.model.config.layers, layers.origin);
}

void read_sizes(Reading& reading, const StackKeys& keys) {
  const LayerNames& names = reading.family().layer;
  Tensors& tensors = reading.tensors;
  const auto weight = [&](std::string_view module) {
    return tensors.module(reading.location.layer(0), module) + ".weight";
  };

  const size_t width = tensors.take(weight(names.attention_norm), {Tensors::kAny}).rows;
  const size_t ffn_size = tensors.take(weight(names.up), {Tensors::kAny, width}).rows;
  if (ffn_size % 2 == 0 && tensors.shape(weight(names.down)) == std::vector{width, ffn_size / 2}) {
    throw Error(
        quote(weight(names.down)),
        " takes half of the hidden units, as in a gated feed-forward block (glu), which is not implemented");
  }
  Config& config = reading.model.config;
  config.width = reading.confirm("width", width, keys.width);
  config.hidden = reading.confirm("hidden", ffn_size, keys.ffn_size);
  read_depth(reading, keys.layers);
  if (width > Config::kMaxWidth || ffn_size > Config::kMaxHidden || config.layers == 0 ||
      config.layers > Config::kMaxLayers) {
    throw Error("enc8 takes a width up to ", Config::kMaxWidth, ", a hidden size up to ", Config::kMaxHidden,
                " and 1 to ", Config::kMaxLayers, " layers; this model has ", width, ", ", ffn_size, " and ",
                config.layers);
  }
}

FloatLayer read_layer(Reading& reading, size_t index) {
  const LayerNames& names = reading.family().layer;
  const size_t width = reading.model.config.width, ffn_size = reading.model.config.hidden;
  // A module may go without a bias, but then in every layer: otherwise the bias has been lost.
  const auto take = [&](std::string_view module, const std::vector<size_t>& shape) {
    const auto in_layer = [&](size_t i) { return reading.tensors.module(reading.location.layer(i), module); };
    const bool needs_bias =
        reading.tensors.has(in_layer((index + 1) % reading.model.config.layers) + ".bias");
    return reading.tensors.take_affine(in_layer(index), shape, needs_bias);
  };

  FloatAttention attention;
  if (names.query == names.key) {
    const Affine fused = take(names.query, {3 * width, width});
    attention = {fused.slice(0, width), fused.slice(width, width), fused.slice(2 * width, width)};
  } else {
    attention = {take(names.query, {width, width}), take(names.key, {width, width}),
                 take(names.value, {width, width})};
  }
  attention.out = take(names.out, {width, width});
  attention.norm = take(names.attention_norm, {width});
  return {attention,
          {take(names.up, {ffn_size, width}), take(names.down, {width, ffn_size}),
           take(names.feed_forward_norm, {width})}};
}

void read_final_norm(Reading& reading, const StackKind& kind) {
  FloatModel& model = reading.model;
  const std::string module = reading.location.module + std::string(kind.final_norm);
  model.config.final_norm =
      kind.pre_norm || (!kind.final_norm.empty() && reading.tensors.has_any_under(module + "."));
  if (model.config.final_norm) {
    const bool needs_bias = model.layers[0].attention.norm.bias.tensor.has_value();
    model.final_norm = reading.tensors.take_affine(module, {model.config.width}, needs_bias);
  }
  reading.report("final norm", model.config.final_norm ? "yes" : "no", "the weights");
}

}  // namespace

void read_stack(Reading& reading, const StackKind& kind) {
  // First, since a gated block also lacks the tensors of a plain one, which would be the less helpful
  // message.
  for (const char* gated : {"mlp.gate_proj.", "mlp.gate_up_proj."})
    refuse_tensors_under(reading, reading.location.layer(0) + gated);

  read_sizes(reading, kind.keys);
  for (size_t i = 0; i < reading.model.config.layers; ++i) {
    reading.model.layers.push_back(read_layer(reading, i));
    refuse_tensors_under(reading, reading.location.layer(i));
  }
  read_final_norm(reading, kind);
  read_layer_settings(reading, kind);
}

}  // namespace enc8::tools
