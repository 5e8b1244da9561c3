#include "import/import.h"

#include <map>

#include "checkpoint/checkpoint.h"
#include "import/reading.h"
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

void read_sizes(Reading& reading) {
  const Family& family = reading.family();
  Config& config = reading.model.config;
  const auto rows_of = [&](std::string_view names, const std::vector<size_t>& shape) {
    return reading.tensors.take(reading.tensors.module(reading.location.layer(0), names) + ".weight", shape)
        .rows;
  };
  config.width = reading.confirm("width", rows_of(family.layer.norm1, {Tensors::kAny}), family.keys.width);
  config.hidden = rows_of(family.layer.up, {Tensors::kAny, config.width});
  const std::string down = reading.tensors.module(reading.location.layer(0), family.layer.down) + ".weight";
  if (config.hidden % 2 == 0 && reading.tensors.shape(down) == std::vector{config.width, config.hidden / 2}) {
    throw Error(
        quote(down),
        " takes half of the hidden units, as in a gated feed-forward block (glu), which is not implemented");
  }
  reading.confirm("hidden", config.hidden, family.keys.hidden);

  // Like Hugging Face, take no more layers than the config asks for.
  const std::optional<size_t> asked = reading.config.get<size_t>(family.keys.layers);
  config.layers = asked.value_or(count_layers(reading));
  reading.report("layers", config.layers, asked ? reading.config.origin(family.keys.layers) : "the weights");
  if (config.width > Config::kMaxWidth || config.hidden > Config::kMaxHidden || config.layers == 0 ||
      config.layers > Config::kMaxLayers) {
    throw Error("enc8 takes a width up to ", Config::kMaxWidth, ", a hidden size up to ", Config::kMaxHidden,
                " and 1 to ", Config::kMaxLayers, " layers; this model has ", config.width, ", ",
                config.hidden, " and ", config.layers);
  }
}

// A module may go without a bias, but then in every layer: otherwise the bias has been lost.
Affine take_module(Reading& reading, size_t layer, std::string_view names, const std::vector<size_t>& shape) {
  const auto module_in = [&](size_t index) {
    return reading.tensors.module(reading.location.layer(index), names);
  };
  const size_t neighbour = (layer + 1) % reading.model.config.layers;
  return reading.tensors.take_affine(module_in(layer), shape,
                                     reading.tensors.has(module_in(neighbour) + ".bias"));
}

FloatLayer read_layer(Reading& reading, size_t index) {
  const LayerNames& names = reading.family().layer;
  const size_t width = reading.model.config.width, hidden = reading.model.config.hidden;
  FloatLayer layer;
  if (names.query == names.key) {
    const Affine fused = take_module(reading, index, names.query, {3 * width, width});
    layer.attention = {fused.slice(0, width), fused.slice(width, width), fused.slice(2 * width, width)};
  } else {
    layer.attention.query = take_module(reading, index, names.query, {width, width});
    layer.attention.key = take_module(reading, index, names.key, {width, width});
    layer.attention.value = take_module(reading, index, names.value, {width, width});
  }
  layer.attention.out = take_module(reading, index, names.out, {width, width});
  layer.feed_forward.up = take_module(reading, index, names.up, {hidden, width});
  layer.feed_forward.down = take_module(reading, index, names.down, {width, hidden});
  layer.attention.norm = take_module(reading, index, names.norm1, {width});
  layer.feed_forward.norm = take_module(reading, index, names.norm2, {width});
  return layer;
}

void read_final_norm(Reading& reading) {
  const Family& family = reading.family();
  Config& config = reading.model.config;
  const std::string module = reading.location.module + std::string(family.final_norm);
  config.final_norm =
      family.pre_norm || (!family.final_norm.empty() && reading.tensors.has_any_under(module + "."));
  if (config.final_norm) {
    reading.model.final_norm = reading.tensors.take_affine(
        module, {config.width}, reading.model.layers[0].attention.norm.bias.tensor.has_value());
  }
  reading.report("final norm", config.final_norm ? "yes" : "no", "the weights");
}

// A tensor that the encoder itself would have used means a computation that enc8 does not know.
void refuse_strangers(const Reading& reading, const std::string& prefix) {
  for (const std::string& name : reading.tensors.left_over(prefix)) {
    if (name.ends_with(".position_ids") || name.ends_with(".token_type_ids") || name.ends_with(".mask_token"))
      continue;
    throw Error("the tensor ", quote(name),
                " belongs to something that is not implemented, such as relative or rotary "
                "positions, a gated feed-forward block, an adapter, or weights that are already quantized");
  }
}

// Around a stack that takes features, anything but embeddings may act between the layers or after them, as in
// DAB-DETR. Only the user can tell, by naming the stack itself.
void refuse_wrappings(const Reading& reading) {
  const Location& location = reading.location;
  if (!("." + location.module).ends_with(".encoder.") ||
      plain_name(reading.flags.prefix.value_or("")) + "." == location.stack)
    return;
  for (const std::string& name : reading.tensors.left_over(location.module)) {
    if (name.starts_with(location.stack) || name.find("embed", location.module.size()) != std::string::npos)
      continue;
    throw Error("the tensor ", quote(name),
                " is part of the encoder, and what it does is not implemented. To convert the layers alone, "
                "pass --prefix ",
                quote(location.stack.substr(0, location.stack.size() - 1)));
  }
}

// Groups what is left by the first part of each name that the encoder's own path does not share.
void report_skipped(Reading& reading) {
  constexpr size_t kShown = 20;
  std::map<std::string, std::vector<std::string>> groups;
  for (const std::string& name : reading.tensors.left_over()) {
    const size_t shared = std::ranges::mismatch(name, reading.location.stack).in1 - name.begin();
    const std::string group = name.substr(0, name.find('.', shared));
    groups[groups.size() < kShown || groups.contains(group) ? group : "others"].push_back(name);
  }
  for (const auto& [group, names] : groups) {
    const bool single = names.size() == 1;
    reading.report("skipped", single ? names[0] : group,
                   std::to_string(names.size()) + (single ? " tensor" : " tensors"));
  }
}

}  // namespace

FloatModel import_model(const std::filesystem::path& path, const ImportFlags& flags) {
  const Checkpoint checkpoint = Checkpoint::open(path);
  FloatModel model;
  model.files = checkpoint.files;
  const ConfigFile config = ConfigFile::read(checkpoint.folder, "config.json", model.files);
  const ConfigFile arguments(checkpoint.arguments, "args");
  Tensors tensors(checkpoint);
  Reading reading = {
      flags, checkpoint.folder, config, arguments, tensors, locate_encoder(tensors, config, flags), model};

  model.family = reading.family().name;
  reading.report("family", model.family,
                 flags.family               ? "--family"
                 : config.has("model_type") ? config.origin("model_type")
                                            : "the tensors' names");
  reading.report("encoder", reading.location.stack + "*", flags.prefix ? "--prefix" : "the tensors' names");
  refuse_unimplemented(reading);
  for (const char* gated : {"mlp.gate_proj.", "mlp.gate_up_proj."})
    refuse_strangers(reading, reading.location.layer(0) + gated);

  read_sizes(reading);
  for (size_t i = 0; i < model.config.layers; ++i) {
    model.layers.push_back(read_layer(reading, i));
    refuse_strangers(reading, reading.location.layer(i));
  }
  read_final_norm(reading);
  read_settings(reading);
  read_input_stage(reading);
  if (model.config.input == InputKind::kFeatures) {
    refuse_wrappings(reading);
  } else {
    refuse_strangers(reading, reading.location.module + "embeddings.");
  }
  read_head(reading);
  report_skipped(reading);
  return model;
}

}  // namespace enc8::tools
