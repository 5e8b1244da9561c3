#include "import/stack.h"

#include "import/leftovers.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

std::string layer_prefix(const std::string& stack, size_t index) {
  return stack + std::to_string(index) + ".";
}

// A gap in the numbering counts, so that the layer is reported as missing.
size_t count_layers(const Tensors& tensors, const std::string& stack) {
  size_t count = 0;
  for (size_t i = 0; i <= Config::kMaxLayers; ++i) {
    if (tensors.has_any_under(layer_prefix(stack, i))) count = i + 1;
  }
  return count;
}

// transformers takes no more layers than the config asks for.
size_t read_depth(Reading& reading, const std::string& setting, const std::string& stack,
                  std::string_view keys) {
  const size_t stored = count_layers(reading.tensors, stack);
  Agreed<size_t> layers;
  layers.state_keys(reading, keys, "", [](const JsonValue& key) { return key.count(); });
  if (!reading.from_transformers) layers.state(stored, "the number of layers in the weights");
  layers.assume(stored, "the weights");
  reading.report(setting, layers.value.value_or(0), layers.origin);
  return layers.value.value_or(0);
}

void require_limits(size_t width, size_t ffn_size, size_t layers) {
  if (width > Config::kMaxWidth || ffn_size > Config::kMaxHidden || layers == 0 ||
      layers > Config::kMaxLayers) {
    throw Error("enc8 takes a width up to ", Config::kMaxWidth, ", a hidden size up to ", Config::kMaxHidden,
                " and 1 to ", Config::kMaxLayers, " layers; this model has ", width, ", ", ffn_size, " and ",
                layers);
  }
}

// The list may hold more layers than the config asks for, but nothing else.
void refuse_strangers(const Reading& reading, const std::string& stack) {
  for (const std::string& name : reading.tensors.left_over(stack)) {
    if (name.find_first_not_of("0123456789", stack.size()) != name.find('.', stack.size()))
      refuse_tensors_under(reading, name);
  }
}

// Returns the width of all heads together.
size_t read_sizes(Reading& reading, const StackKind& kind) {
  const LayerNames& names = reading.family().layer;
  const StackKeys& keys = kind.keys;
  Tensors& tensors = reading.tensors;
  const auto weight = [&](std::string_view module) {
    return tensors.module(reading.location.layer(0), module) + ".weight";
  };

  const size_t width =
      tensors.take(weight(kind.first_norm ? names.attention_norm : names.feed_forward_norm), {Tensors::kAny})
          .rows;
  const size_t up_outputs = tensors.take(weight(names.up), {Tensors::kAny, width}).rows;
  const size_t ffn_size = kind.gated && names.gate == names.up ? up_outputs / 2 : up_outputs;
  if (!kind.gated && ffn_size % 2 == 0 &&
      tensors.shape(weight(names.down)) == std::vector{width, ffn_size / 2}) {
    throw Error(quote(weight(names.down)),
                " takes half of the hidden units, as in a gated feed-forward block (glu), which is not "
                "implemented for this family");
  }
  Config& config = reading.model.config;
  config.width = reading.confirm("width", width, keys.width);
  config.hidden = reading.confirm("hidden", ffn_size, keys.ffn_size);
  config.layers = read_depth(reading, "layers", reading.location.stack, keys.layers);
  require_limits(width, ffn_size, config.layers);
  return keys.head_size.empty() ? width : tensors.take(weight(names.query), {Tensors::kAny, width}).rows;
}

// Takes the tensors of one of a stack's layers.
struct LayerReader {
  // A module may go without a bias, but then in every layer: otherwise the bias has been lost.
  Affine take(std::string_view module, const std::vector<size_t>& shape) const {
    const auto in_layer = [&](size_t i) { return tensors.module(layer_prefix(stack, i), module); };
    return tensors.take_affine(in_layer(index), shape, tensors.has(in_layer((index + 1) % layers) + ".bias"));
  }

  // Folds in LayerScale. As with a bias, all layers have it or none.
  Affine scale(const Affine& last, std::string_view tensor) const {
    const auto in_layer = [&](size_t i) { return layer_prefix(stack, i).append(tensor); };
    if (tensor.empty() || !(tensors.has(in_layer(index)) || tensors.has(in_layer((index + 1) % layers))))
      return last;
    return scaled_outputs(last, tensors.take(in_layer(index), {width}).read().values);
  }

  FloatAttention attention(const LayerNames& names) const {
    FloatAttention result;
    if (names.query == names.key) {
      const Affine fused = take(names.query, {3 * all_heads, width});
      result = {fused.slice(0, all_heads), fused.slice(all_heads, all_heads),
                fused.slice(2 * all_heads, all_heads)};
    } else {
      result = {take(names.query, {all_heads, width}), take(names.key, {all_heads, width}),
                take(names.value, {all_heads, width})};
    }
    result.out = scale(take(names.out, {width, all_heads}), names.attention_scale);
    if (first_norm || index != 0) result.norm = take(names.attention_norm, {width});
    return result;
  }

  FloatFeedForward feed_forward(const LayerNames& names, size_t ffn_size) const {
    FloatFeedForward result;
    if (gated && names.gate == names.up) {
      const Affine fused = take(names.up, {2 * ffn_size, width});
      result.gate = fused.slice(0, ffn_size);
      result.up = fused.slice(ffn_size, ffn_size);
    } else {
      if (gated) result.gate = take(names.gate, {ffn_size, width});
      result.up = take(names.up, {ffn_size, width});
    }
    result.down = scale(take(names.down, {width, ffn_size}), names.feed_forward_scale);
    result.norm = take(names.feed_forward_norm, {width});
    return result;
  }

  FloatLayer layer(const LayerNames& names, size_t ffn_size) const {
    return {attention(names), feed_forward(names, ffn_size)};
  }

  Tensors& tensors;
  const std::string& stack;
  size_t layers, index, width;
  size_t all_heads = width;
  bool gated = false, first_norm = true;
};

void read_final_norm(Reading& reading, const StackKind& kind) {
  FloatModel& model = reading.model;
  const std::string module = reading.location.module + std::string(kind.final_norm);
  model.config.final_norm =
      kind.needs_final_norm || (!kind.final_norm.empty() && reading.tensors.has_any_under(module + "."));
  if (model.config.final_norm) {
    const bool needs_bias = model.layers[0].feed_forward.norm.bias.tensor.has_value();
    model.final_norm = reading.tensors.take_affine(module, {model.config.width}, needs_bias);
  }
  reading.report("final norm", model.config.final_norm ? "yes" : "no", "the weights");
}

}  // namespace

void read_stack(Reading& reading, const StackKind& kind) {
  // First, since a gated block also lacks the tensors of a plain one, which would be the less helpful
  // message.
  for (const char* gate : {"mlp.gate_proj.", "mlp.gate_up_proj."}) {
    if (!kind.gated) refuse_tensors_under(reading, reading.location.layer(0) + gate);
  }

  const size_t all_heads = read_sizes(reading, kind);
  Config& config = reading.model.config;
  config.gated = kind.gated;
  config.rms_norm = kind.rms_norm;
  for (size_t i = 0; i < config.layers; ++i) {
    const LayerReader reader = {
        reading.tensors, reading.location.stack, config.layers, i, config.width, all_heads,
        kind.gated,      kind.first_norm};
    reading.model.layers.push_back(reader.layer(reading.family().layer, config.hidden));
    refuse_tensors_under(reading, reading.location.layer(i));
  }
  refuse_strangers(reading, reading.location.stack);
  read_final_norm(reading, kind);
  read_layer_settings(reading, kind);
}

std::vector<FloatLayer> read_decoder_layers(Reading& reading, const std::string& stack,
                                            const DecoderLayerNames& names) {
  Tensors& tensors = reading.tensors;
  const size_t width = reading.model.config.width;
  const std::string up = tensors.module(layer_prefix(stack, 0), names.layer.up) + ".weight";
  const size_t ffn_size =
      reading.confirm("decoder hidden", tensors.take(up, {Tensors::kAny, width}).rows, "decoder_ffn_dim");
  const size_t count =
      read_depth(reading, "decoder layers", stack, "decoder_layers|num_decoder_layers|dec_layers");
  require_limits(width, ffn_size, count);

  std::vector<FloatLayer> layers;
  for (size_t i = 0; i < count; ++i) {
    const LayerReader reader = {tensors, stack, count, i, width};
    layers.push_back(reader.layer(names.layer, ffn_size));
    layers.back().cross_attention = reader.attention(names.cross_attention);
    refuse_tensors_under(reading, layer_prefix(stack, i));
  }
  refuse_strangers(reading, stack);
  return layers;
}

}  // namespace enc8::tools
