#include "picture/preparation.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "io/error.h"
#include "io/json_value.h"
#include "io/names.h"
#include "picture/picture.h"
#include "picture/planned.h"

namespace enc8::tools {
namespace {

using detail::Filter;
using detail::ImageSize;
using nlohmann::json;

constexpr const char* kFile = "preprocessor_config.json";
constexpr const char* kNotImplemented = "which is not implemented";

// What the class of the file's processor assumes where the file is silent.
json class_defaults(const JsonValue& file) {
  json defaults = {{"do_resize", true},         {"size", {224, 224}},
                   {"default_to_square", true}, {"resample", Filter::kBilinear},
                   {"do_rescale", true},        {"rescale_factor", 1.0 / 255},
                   {"do_normalize", true},      {"image_mean", 0.5},
                   {"image_std", 0.5}};
  const JsonValue type = file["image_processor_type"].otherwise(file["feature_extractor_type"]);
  const auto is = [&](const std::string& family) {
    return matches(type.text(), family + "ImageProcessor|" + family + "ImageProcessorFast|" + family +
                                    "ImageProcessorPil|" + family + "FeatureExtractor");
  };
  if (!type || is("ViT")) return defaults;
  defaults.update({{"resample", Filter::kBicubic}, {"do_center_crop", true}, {"crop_size", 224}});
  if (is("DeiT")) {
    defaults["size"] = {256, 256};
  } else if (is("Bit")) {  // DINOv2's
    defaults.update({{"size", 224},
                     {"default_to_square", false},
                     {"image_mean", {0.48145466, 0.4578275, 0.40821073}},
                     {"image_std", {0.26862954, 0.26130258, 0.27577711}}});
  } else {
    type.refuse(kNotImplemented);
  }
  return defaults;
}

// A null in the file does not bring the default back: in transformers it turns the step off.
JsonValue with_defaults(const json& contents) {
  if (!contents.is_object()) throw Error(kFile, " is not a JSON object");
  json settings = class_defaults(JsonValue(contents, kFile));
  settings.update(contents);
  return {std::move(settings), kFile};
}

size_t read_side(const JsonValue& value) {
  if (value.count() == 0 || value.count() > Preparation::kMaxSide) {
    value.refuse("which is not a size from 1 to " + std::to_string(Preparation::kMaxSide));
  }
  return value.count();
}

// Spelled 224, [height, width] or {"height": 224, "width": 224}.
ImageSize read_size(const JsonValue& value) {
  if (!value.is_list() && !value.is_object()) return {read_side(value), read_side(value)};
  if (value.json().size() != 2) value.refuse(kNotImplemented);
  if (value.is_list()) return {read_side(value.elements()[1]), read_side(value.elements()[0])};
  if (!value["height"] || !value["width"]) value.refuse(kNotImplemented);
  return {read_side(value["width"]), read_side(value["height"])};
}

// Zero if `size` gives both sides.
size_t read_shortest_edge(const JsonValue& settings) {
  const JsonValue size = settings["size"];
  if (size.json().is_number() && !settings["default_to_square"].flag(false)) return read_side(size);
  const bool named = size.is_object() && size.json().size() == 1 && size["shortest_edge"];
  return named ? read_side(size["shortest_edge"]) : 0;
}

double read_finite(const JsonValue& value) {
  if (!std::isfinite(static_cast<float>(value.number()))) value.refuse("which is not a finite number");
  return value.number();
}

std::array<float, Picture::kChannels> read_per_channel(const JsonValue& value) {
  std::array<float, Picture::kChannels> result{};
  if (value.is_list() && value.json().size() != result.size())
    value.refuse("which does not have three channels");
  for (size_t i = 0; i < result.size(); ++i) {
    result[i] = static_cast<float>(read_finite(value.is_list() ? value.elements()[i] : value));
  }
  return result;
}

std::array<float, Picture::kChannels> read_deviation(const JsonValue& value) {
  const std::array<float, Picture::kChannels> deviation = read_per_channel(value);
  if (std::ranges::count(deviation, 0.0F) > 0) value.refuse("which would divide by zero");
  return deviation;
}

Filter filter_named(const JsonValue& name) {
  const std::vector<std::string> names = alternatives("nearest|lanczos|bilinear|bicubic|box|hamming");
  const auto found = std::ranges::find(names, name.text());
  if (found == names.end()) name.refuse(kNotImplemented);
  return static_cast<Filter>(found - names.begin());
}

// timm's transform for evaluation, which is made of torchvision's.
Preparation parse_timm(const json& pretrained_cfg) {
  json contents = {
      {"input_size", {3, 224, 224}}, {"interpolation", "bicubic"},    {"crop_pct", 0.875},
      {"crop_mode", "center"},       {"mean", {0.485, 0.456, 0.406}}, {"std", {0.229, 0.224, 0.225}}};
  if (!pretrained_cfg.is_object()) throw Error("pretrained_cfg is not a JSON object");
  contents.merge_patch(pretrained_cfg);
  const JsonValue settings(std::move(contents), "pretrained_cfg");

  const std::vector<JsonValue> shape = settings["input_size"].elements();
  if (shape.size() != 3) settings["input_size"].refuse("which is not channels, a height and a width");
  Preparation result = {.filter = filter_named(settings["interpolation"]),
                        .output = {read_side(shape[2]), read_side(shape[1])},
                        .crop = true,
                        .crop_at_even = true,
                        .rescale = 1.0 / 255,
                        .mean = read_per_channel(settings["mean"]),
                        .deviation = read_deviation(settings["std"])};

  const JsonValue kept = settings["crop_pct"], mode = settings["crop_mode"];
  const auto before_crop = [&](size_t side) {
    const double resized = static_cast<double>(side) / kept.number();
    if (!(kept.number() > 0 && kept.number() <= 1 && resized <= Preparation::kMaxSide))
      kept.refuse(kNotImplemented);
    return static_cast<size_t>(resized);
  };
  const ImageSize resized = {before_crop(result.output.width), before_crop(result.output.height)};
  if (mode.text() == "squash") {
    result.resized = resized;
  } else if (mode.text() == "center" && resized.width == resized.height) {
    result.shortest_side = resized.width;
  } else {
    mode.refuse("and enc8 implements only squash, and center for a square");
  }
  return result;
}

}  // namespace

void refuse_unknown_image_steps(const JsonValue& settings, std::string_view harmless) {
  constexpr const char* kAlwaysHarmless =
      // The class, which is already known, and records of how the file was saved.
      "image_processor_type|feature_extractor_type|processor_class|_processor_class|_valid_processor_keys|"
      "_commit_hash|transformers_version|"
      // How the library computes and returns the values. Every picture is RGB here.
      "device|disable_grouping|return_tensors|do_convert_rgb|"
      // Keys that these processors do not read.
      "crop_pct|image_seq_length|reduce_labels|do_reduce_labels|"
      // Settings that are not read when their step is off.
      "default_to_square|crop_size|pad_size|rescale_factor|image_mean|image_std";
  settings["data_format"].require_if_present(R"("channels_first")", kNotImplemented);
  settings["input_data_format"].require_if_present(R"("channels_last")", kNotImplemented);
  for (const auto& [key, value] : settings.unread(kAlwaysHarmless)) {
    const bool step_is_off = key.starts_with("do_") && value.equals("false");
    if (!step_is_off && !matches(key, harmless)) value.refuse(kNotImplemented);
  }
}

Preparation parse_preparation(const json& preprocessor_config) {
  if (preprocessor_config.contains("pretrained_cfg"))
    return parse_timm(preprocessor_config["pretrained_cfg"]);
  const JsonValue settings = with_defaults(preprocessor_config);
  Preparation result;
  result.crop = settings["do_center_crop"].flag(false);

  result.shortest_side = read_shortest_edge(settings);
  if (result.shortest_side == 0) {
    result.resized = read_size(settings["size"]);
  } else if (!result.crop) {
    settings["size"].refuse("which needs do_center_crop, since the model takes one size only");
  }
  result.output = result.crop ? read_size(settings["crop_size"]) : result.resized;
  if (!settings["do_resize"].flag(false)) {
    result.resized = {};
    result.shortest_side = 0;
  }

  const JsonValue filter = settings["resample"];
  if (filter.count() > static_cast<uint32_t>(Filter::kHamming)) {
    filter.refuse("which is not one of Pillow's filters, 0 to 5");
  }
  result.filter = static_cast<Filter>(filter.count());

  if (settings["do_rescale"].flag(false)) result.rescale = read_finite(settings["rescale_factor"]);
  if (settings["do_normalize"].flag(false)) {
    result.mean = read_per_channel(settings["image_mean"]);
    result.deviation = read_deviation(settings["image_std"]);
  }
  refuse_unknown_image_steps(settings);
  return result;
}

std::vector<float> prepare_image(const Image& image, const Preparation& steps,
                                 const std::filesystem::path& name) {
  std::vector<float> values(Picture::kChannels * steps.output.height * steps.output.width);
  const Status status = Planned<detail::Preparer>(steps)->prepare(image, values);
  if (!status) throw Error(name, ": ", status.message());
  return values;
}

std::vector<float> load_prepared(const std::filesystem::path& image, const Preparation& steps) {
  return prepare_image(read_picture(image).image(), steps, image);
}

}  // namespace enc8::tools
