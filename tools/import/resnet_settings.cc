// A backbone is described in one of four ways:
//
// - The original's `args` name a model of torchvision, and `dilation` dilates its last stage.
// - transformers 4 names a model of timm and hands it backbone_kwargs, with an output_stride of 16 for
//   `dilation`.
// - transformers 5 writes the same as a backbone_config of the type timm_backbone, which alone counts then.
// - Both have a backbone_config of the type resnet for their own ResNet, which never dilates.

#include "import/resnet_settings.h"

#include <algorithm>
#include <array>

#include "import/unread_keys.h"

namespace enc8::tools {
namespace {

constexpr const char* kOtherBackbone =
    "and enc8 implements only the plain ResNet as a backbone, not ResNeXt, ResNet-D or others";

struct NamedResNet {
  std::string_view names;
  bool bottleneck;
  std::array<size_t, 4> depths;
};

// Of torchvision and timm. The prefixes are timm's older way to choose pretrained weights.
constexpr NamedResNet kNamedResNets[] = {
    {"resnet18|ssl_resnet18|swsl_resnet18", false, {2, 2, 2, 2}},
    {"resnet26", true, {2, 2, 2, 2}},
    {"resnet34|tv_resnet34", false, {3, 4, 6, 3}},
    {"resnet50|tv_resnet50|ssl_resnet50|swsl_resnet50|wide_resnet50_2", true, {3, 4, 6, 3}},
    {"resnet101|tv_resnet101|wide_resnet101_2", true, {3, 4, 23, 3}},
    {"resnet152|tv_resnet152", true, {3, 8, 36, 3}},
    {"resnet200", true, {3, 24, 36, 3}}};

// What follows a dot names timm's pretrained weights.
void read_name(const JsonValue& name, ResNetSettings& settings) {
  if (!name) return;
  const std::string model = name.text().substr(0, name.text().find('.'));
  const auto* named = std::ranges::find_if(
      kNamedResNets, [&](const NamedResNet& resnet) { return matches(model, resnet.names); });
  if (named == std::end(kNamedResNets)) name.refuse(kOtherBackbone);
  settings.origin = name.name();
  settings.bottleneck = named->bottleneck;
  settings.depths.assign(named->depths.begin(), named->depths.end());
}

void read_depths(const JsonValue& depths, ResNetSettings& settings) {
  if (!depths) return;
  settings.origin = depths.name();
  settings.depths.clear();
  for (const JsonValue& depth : depths.elements()) settings.depths.push_back(depth.count());
}

// DETR takes the last of the backbone's outputs. Index 0 is the stem, and -1 the last stage.
void read_last_stage(const JsonValue& outputs, ResNetSettings& settings) {
  const size_t count = settings.depths.empty() ? 4 : settings.depths.size();
  const auto stage_of = [&](const JsonValue& output) -> size_t {
    for (size_t stage = 1; stage <= count; ++stage) {
      const std::string number = std::to_string(stage);
      if (output.equals(number) || output.equals("\"stage" + number + "\"") ||
          output.equals("-" + std::to_string(count + 1 - stage)))
        return stage;
    }
    return 0;
  };
  for (const JsonValue& output : outputs.elements()) {
    const size_t stage = stage_of(output);
    if (stage < settings.stages.value_or(0)) outputs.refuse("which are not the ResNet's stages, in order");
    settings.stages = stage;
  }
  if (settings.stages == 0U) outputs.refuse("which does not end with one of the ResNet's stages");
}

JsonValue out_indices(const JsonValue& file) { return file["out_indices"].otherwise(file["_out_indices"]); }

void require_colour(const JsonValue& file) {
  for (const char* key : {"num_channels", "in_chans"})
    file[key].require_if_present("3", "and enc8's detector takes three channels");
}

// Reports the output stride. `stride` holds what the checkpoint states, if anything.
void choose_dilation(Reading& reading, Agreed<size_t> stride, ResNetSettings& settings) {
  if (const std::optional<bool> dc5 = reading.flags.dc5) {
    if (stride.value && (stride.value == 16U) != *dc5)
      throw Error(*dc5 ? "--dc5" : "--no-dc5", " contradicts ", stride.origin);
    stride.assume(*dc5 ? 16 : 32, *dc5 ? "--dc5" : "--no-dc5");
  }
  // Without `args`, only a name tells. Those of the published files end in the start of their SHA-256.
  const std::string name = reading.checkpoint.filename().string();
  if (matches(name, "*dc5*|*DC5*|*f0fb7ef5*|*a2e86def*")) stride.assume(16, "the file's name");
  if (matches(name, "*e632da11*|*2c7b67e5*")) stride.assume(32, "the file's name");
  if (!stride.value) {
    throw UnknownDilation(
        "whether the backbone is dilated is ambiguous: pass --dc5 or --no-dc5 for the whole detector");
  }
  if (stride.value != 32U) settings.output_stride = stride.value;
  reading.report("dilation",
                 stride.value == 32U   ? "none"
                 : stride.value == 16U ? "DC5"
                                       : "two stages",
                 stride.origin);
}

// `options` are timm's: a backbone_config, or backbone_kwargs.
void read_timm(Reading& reading, const JsonValue& options, ResNetSettings& settings) {
  const JsonValue& config = reading.config;
  const bool is_config = static_cast<bool>(config["backbone_config"]);
  settings.library = ResNetLibrary::kTimm;
  read_name(is_config ? options["backbone"] : config["backbone"], settings);
  if (!is_config) read_depths(options["layers"], settings);
  read_last_stage(out_indices(options), settings);
  require_colour(options);
  options["features_only"].require_if_present("true", "with which DETR cannot run");

  Agreed<size_t> stride;
  if (const JsonValue stated = options["output_stride"]) {
    if (stated.count() != 8 && stated.count() != 16 && stated.count() != 32)
      stated.refuse("and timm's ResNet takes 8, 16 or 32");
    stride.state(stated.count(), stated.name());
  }
  if (is_config) stride.assume(32, options.name());
  stride.assume(config["dilation"].flag(false) ? 16 : 32, config["dilation"].name());
  choose_dilation(reading, stride, settings);

  if (is_config) {
    account_for_inner_config(reading, options,
                             "use_pretrained_backbone|use_timm_backbone|freeze_batch_norm_2d|out_features|"
                             "stage_names");
  } else {
    // The weights tell the widths, and the others act only while training.
    refuse_unread(options, "channels|base_width|drop_rate|drop_path_rate|drop_block_rate|zero_init_last");
  }
}

// `options` are those of a ResNetConfig: a backbone_config, or backbone_kwargs.
void read_resnet_config(Reading& reading, const JsonValue& options, ResNetSettings& settings) {
  settings.library = ResNetLibrary::kTransformers;
  read_depths(options["depths"], settings);
  if (const JsonValue type = options["layer_type"]) {
    if (!matches(type.text(), "basic|bottleneck")) type.refuse(kOtherBackbone);
    settings.bottleneck = type.text() == "bottleneck";
  }
  read_last_stage(out_indices(options), settings);
  if (const JsonValue names = options["out_features"].otherwise(options["_out_features"])) {
    settings.stages.reset();
    read_last_stage(names, settings);
  }
  require_colour(options);
  options["hidden_act"].require_if_present(R"("relu")", "and enc8's ResNet has ReLU");
  settings.downsample_in_first_stage = options["downsample_in_first_stage"].flag(false);
  settings.downsample_in_bottleneck = options["downsample_in_bottleneck"].flag(false);
  choose_dilation(reading, {32, "the ResNet of transformers, which never dilates"}, settings);
  account_for_inner_config(reading, options, "embedding_size|hidden_sizes|stage_names");
}

void read_transformers(Reading& reading, ResNetSettings& settings) {
  const JsonValue& config = reading.config;
  require_colour(config);
  if (const JsonValue backbone = config["backbone_config"]) {
    const JsonValue type = backbone["model_type"];
    if (type.equals(R"("timm_backbone")")) return read_timm(reading, backbone, settings);
    if (!type.equals(R"("resnet")")) type.refuse(kOtherBackbone);
    return read_resnet_config(reading, backbone, settings);
  }
  if (config["use_timm_backbone"].flag(true)) return read_timm(reading, config["backbone_kwargs"], settings);

  // The rest of the config is then on the hub. That of these models has the default strides.
  const JsonValue name = config["backbone"];
  if (name && !matches(name.text(),
                       "resnet50|microsoft/resnet-18|microsoft/resnet-26|microsoft/resnet-34|"
                       "microsoft/resnet-50|microsoft/resnet-101|microsoft/resnet-152"))
    name.refuse("and has no backbone_config that says what this computes");
  read_resnet_config(reading, config["backbone_kwargs"], settings);
}

void read_original(Reading& reading, ResNetSettings& settings) {
  for (const JsonValue& file : {reading.config, reading.arguments}) read_name(file["backbone"], settings);
  Agreed<size_t> stride;
  stride.state_keys(reading, "dilation", "dilation",
                    [](const JsonValue& key) { return key.flag(false) ? 16U : 32U; });
  choose_dilation(reading, stride, settings);
}

}  // namespace

ResNetSettings read_resnet_settings(Reading& reading, bool has_names_of_transformers) {
  ResNetSettings settings;
  if (reading.from_transformers) {
    read_transformers(reading, settings);
  } else if (has_names_of_transformers) {
    throw Error("the weights do not tell the strides of the backbone. Put its config.json beside them");
  } else {
    // Only the original's family has no classes in transformers.
    settings.library = reading.family().classes.empty() ? ResNetLibrary::kTorchvision : ResNetLibrary::kTimm;
    read_original(reading, settings);
  }
  return settings;
}

}  // namespace enc8::tools
