#include "tasks/network.h"

#include <algorithm>

#include "nn/load.h"

namespace enc8::detail {
namespace {

// The part of a config that the layers need. Stems and heads add the rest.
Config load_layer_config(Loader& load, const schema::Model& file) {
  Config config;
  config.width = load.size(file.width(), Config::kMaxWidth, "the width");
  config.heads = load.size(file.heads(), Config::kMaxWidth, "the number of heads");
  const bool derived = file.head_size() == 0;
  load.require(!derived || config.width % config.heads == 0, "the number of heads",
               "does not divide the width");
  config.head_size = load.size(derived ? config.width / config.heads : file.head_size(),
                               Config::kMaxWidth / config.heads, "the head size");
  config.hidden = load.size(file.hidden(), Config::kMaxHidden, "the hidden size");
  config.layers = load.size(file.layers()->size(), Config::kMaxLayers, "the number of layers");
  if (load.status() && file.layers()->Get(0)->up()->corrections()) config.bits = 7;
  config.activation = load.choice<Activation>(file.activation(), "the activation");
  config.gated = file.gated();
  config.rms_norm = file.rms_norm();
  config.relative_bias = file.relative_bias() != nullptr;
  for (const schema::Layer* layer : *file.layers()) {
    config.rotary |= layer->rotary() != nullptr;
    config.window = std::max<size_t>(config.window, layer->window());
  }
  config.pre_norm = file.pre_norm();
  config.final_norm = file.final_norm() != nullptr;
  config.epsilon = load.positive(file.epsilon(), "epsilon");
  return config;
}

LayerSettings load_layer_settings(Loader& load, const schema::Model& file, const Config& config) {
  const bool shared_input = load.status() && !file.layers()->Get(0)->query()->gains();
  return {
      .sizes = {config.width, {config.heads, config.head_size}, {config.hidden, config.gated}, shared_input},
      .activation = config.activation,
      .pre_norm = config.pre_norm,
      .epsilon = config.epsilon,
      .rms_norm = config.rms_norm,
      .bias = load_relative_bias(load, file.relative_bias(), config.heads),
      // Only features come with `pos`, which the values do not take.
      .values_share_input = shared_input && config.input != InputKind::kFeatures};
}

}  // namespace

Network load_network(Loader& load, const schema::Model& file) {
  Network network = {load_layer_config(load, file), &load.kernels()};
  Config& config = network.config;
  network.stem_type = &stem_type(load, file);
  network.stem = network.stem_type->load(load, file, config);
  network.stack =
      load_stack(load, *file.layers(), file.final_norm(), load_layer_settings(load, file, config));
  network.head = load_head(load, file, config);
  load.require(!file.tokenizer() || config.vocabulary != 0, "the tokenizer", "has no word table");
  return network;
}

Network describe_network(const Model& model, const KernelSet& kernels) {
  MemoryPlan counter;
  Loader load(kernels, {}, counter);
  return load_network(load, root(model));
}

}  // namespace enc8::detail
