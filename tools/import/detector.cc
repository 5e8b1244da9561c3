#include "import/detector.h"

#include "import/coco_labels.h"
#include "import/heads.h"
#include "import/leftovers.h"
#include "import/photo_preparation.h"
#include "import/resnet.h"
#include "import/resnet_settings.h"
#include "import/unread_keys.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

// DETR's parts among a checkpoint's tensors.
struct Parts {
  std::string prefix(std::string_view module) const { return std::string(root).append(module).append("."); }

  std::string root;
  const DetectorNames& names;
};

// Empty if the flags leave the choice to the checkpoint.
std::string flag_for_encoder(const Reading& reading) {
  if (reading.flags.encoder_only) return "--encoder-only";
  if (reading.flags.pooling) return "--pooling";
  return wants_layers_alone(reading) ? "--prefix names the encoder's layers" : "";
}

// Empty if there is none.
std::string missing_part(const Tensors& tensors, const Parts& parts) {
  for (const auto& [module, part] :
       {std::pair(parts.names.backbone, "backbone"), std::pair(parts.names.decoder, "decoder"),
        std::pair(parts.names.classes, "head for classes"), std::pair(parts.names.box, "head for boxes")}) {
    if (!tensors.has_any_under(parts.prefix(module))) return part;
  }
  return "";
}

void refuse_other_tasks(const Reading& reading) {
  for (const std::string& name : reading.tensors.names()) {
    if (matches("." + name, "*.mask_head.*|*.bbox_attention.*"))
      throw Error("the tensor ", quote(name), " belongs to a panoptic head, which is not implemented");
  }
  for (const JsonValue& file : {reading.config, reading.arguments}) {
    for (const auto& [key, setting] : file.members()) {
      if (matches(key, "*focal*") && setting && !setting.equals("false") && !reading.from_transformers)
        setting.refuse("and a model that a focal loss has trained scores its classes in another way");
    }
  }
}

void read_positions(Reading& reading, const Parts& parts, FloatDetector& detector) {
  Config& config = reading.model.config;
  const bool learned = config.positions == PositionKind::kLearned2d;
  if (const size_t multiple = learned ? 2 : 4; config.width % multiple != 0)
    throw Error("DETR's positions need a width that is a multiple of ", multiple, ", not ", config.width);
  if (!learned) return;
  const auto take = [&](std::string_view module) {
    return reading.tensors.take(reading.tensors.module(parts.root, module) + ".weight",
                                {Tensors::kAny, config.width / 2});
  };
  detector.row_positions = take(parts.names.row_positions);
  detector.column_positions = take(parts.names.column_positions);
}

// The original has one number of heads for both stacks.
size_t read_decoder_heads(Reading& reading) {
  const Config& config = reading.model.config;
  Agreed<size_t> heads;
  heads.state_keys(reading, "decoder_attention_heads", "", [](const JsonValue& key) { return key.count(); });
  if (reading.from_transformers) heads.assume(8, "the architecture's default");
  heads.assume(config.heads, "as in the encoder");
  const size_t count = heads.value.value_or(0);
  if (count == 0 || config.width % count != 0)
    throw Error(count, " heads (", heads.origin, ") do not divide the width of ", config.width);
  reading.report("decoder heads", count, heads.origin);
  return count;
}

void read_decoder(Reading& reading, const Parts& parts, FloatDetector& detector) {
  Config& config = reading.model.config;
  if (reading.from_transformers) {
    reading.config["auxiliary_loss"].require_if_present(
        "false",
        "with which transformers also normalizes between the decoder's layers. That is not implemented");
  }
  const std::string decoder = parts.prefix(parts.names.decoder);
  detector.queries =
      reading.tensors.take(parts.prefix(parts.names.queries) + "weight", {Tensors::kAny, config.width});
  config.queries = reading.confirm("queries", detector.queries.rows, "num_queries");
  detector.layers = read_decoder_layers(reading, decoder + "layers.", parts.names.decoder_layer);
  detector.heads = read_decoder_heads(reading);
  detector.final_norm =
      reading.tensors.take_affine(decoder + std::string(parts.names.decoder_norm), {config.width});
}

void read_heads(Reading& reading, const Parts& parts, FloatDetector& detector) {
  Config& config = reading.model.config;
  Tensors& tensors = reading.tensors;
  detector.classes =
      tensors.take_affine(parts.root + std::string(parts.names.classes), {Tensors::kAny, config.width});
  const size_t count = detector.classes.weight.rows - 1;
  if (count == 0) throw Error("the head for classes has no output but \"no object\"");
  if (count == kCocoLabels.size() && !reading.from_transformers && !reading.config["id2label"]) {
    detector.labels.assign(kCocoLabels.begin(), kCocoLabels.end());
    config.labels = count;
    reading.report("labels", count, "the weights; COCO has as many, so its names are used");
  } else {
    detector.labels = read_labels(reading, count);
  }

  for (size_t i = 0; i < detector.box.size(); ++i) {
    const size_t outputs = i + 1 < detector.box.size() ? config.width : 4;
    detector.box.at(i) = tensors.take_affine(parts.prefix(parts.names.box) + "layers." + std::to_string(i),
                                             {outputs, config.width});
  }
}

// DETR's many descendants keep its names and add modules. The ResNet and the stacks judge their own tensors.
void refuse_other_modules(const Reading& reading, const Parts& parts, const std::string& resnet) {
  const std::string decoder_layers = parts.prefix(parts.names.decoder) + "layers.";
  for (const std::string& name : reading.tensors.left_over(parts.root)) {
    if (name.starts_with(resnet) || name.starts_with(reading.location.module) ||
        name.starts_with(decoder_layers))
      continue;
    const std::string inner = name.substr(parts.root.size());
    if (!is_about_training(inner.substr(0, inner.find('.'))))
      throw Error("the tensor ", quote(name), " is no part of DETR, and what it does is not implemented");
  }
}

// The encoder alone passes over these keys, and transformers does too. Unknown code may not.
void refuse_other_options(const Reading& reading) {
  if (reading.from_transformers) return;
  for (const auto& [key, setting] :
       reading.config.unread("use_pretrained_backbone|use_timm_backbone|freeze_*")) {
    if (matches(key, "decoder_*|*backbone*") && !is_about_training(key))
      setting.refuse("and enc8 cannot tell what that does to the detector");
  }
}

FloatDetector read_parts(Reading& reading, const Parts& parts) {
  refuse_other_tasks(reading);
  FloatDetector detector;
  const std::string resnet =
      read_resnet(reading, parts.prefix(parts.names.backbone), parts.names.resnet, detector);
  const size_t channels = detector.blocks.back().convolutions.back().outputs();
  detector.projection = reading.tensors.take_affine(parts.root + std::string(parts.names.projection),
                                                    {reading.model.config.width, channels, 1, 1});
  read_positions(reading, parts, detector);
  read_decoder(reading, parts, detector);
  read_heads(reading, parts, detector);
  refuse_other_modules(reading, parts, resnet);
  refuse_other_options(reading);
  detector.preparation = read_photo_preparation(reading);
  return detector;
}

}  // namespace

void read_detector(Reading& reading, const DetectorNames& names) {
  Config& config = reading.model.config;
  const std::string& module = reading.location.module;
  const auto report_encoder = [&](const std::string& why) {
    if (config.positions != PositionKind::kOptional) reading.report("parts", "the encoder alone", why);
  };
  if (const std::string flag = flag_for_encoder(reading); !flag.empty()) return report_encoder(flag);
  if (!("." + module).ends_with(std::string(".").append(names.encoder).append(".")))
    return report_encoder("the checkpoint has no heads under DETR's names");
  const Parts parts = {module.substr(0, module.size() - names.encoder.size() - 1), names};
  if (const std::string part = missing_part(reading.tensors, parts); !part.empty())
    return report_encoder("the checkpoint has no " + part);

  try {
    const FloatDetector& detector = reading.model.detector.emplace(read_parts(reading, parts));
    config.head = HeadKind::kDetector;
    config.shortest_side = detector.preparation.shortest_side;
    config.longest_side = detector.preparation.longest_side;
    reading.report("parts", "the whole detector", "the tensors");
  } catch (const UnknownDilation& unknown) {
    report_encoder(unknown.what());
  } catch (const Error& error) {
    throw Error(error.what(), ". --encoder-only converts the encoder alone");
  }
}

}  // namespace enc8::tools
