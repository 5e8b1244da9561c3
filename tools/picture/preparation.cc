#include "picture/preparation.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

#include "io/error.h"
#include "io/escape.h"
#include "io/limits.h"

namespace enc8::tools {
namespace {

using nlohmann::json;

bool is_integer_in(const json& value, double lowest, double highest) {
  return value.is_number_integer() && value.get<double>() >= lowest && value.get<double>() <= highest;
}

// Typed access to preprocessor_config.json.
class Settings {
 public:
  explicit Settings(const json& config) : config_(config) {
    if (!config.is_object()) throw Error("preprocessor_config.json is not a JSON object");
  }

  json get(const std::string& key, const json& fallback) const { return config_.value(key, fallback); }

  bool flag(const std::string& key, bool fallback) const {
    const json value = get(key, fallback);
    if (value.is_null()) return false;  // Python's None
    if (!value.is_boolean()) refuse(key, "is neither true nor false");
    return value.get<bool>();
  }

  double number(const std::string& key, const json& value) const {
    if (!value.is_number() || !std::isfinite(value.get<float>())) refuse(key, "is not a finite number");
    return value.get<double>();
  }

  size_t side(const std::string& key, const json& value) const {
    if (!is_integer_in(value, 1, kMaxPreparedSide)) {
      refuse(key, "is not a size from 1 to " + std::to_string(kMaxPreparedSide));
    }
    return value.get<size_t>();
  }

  // Spelled 224, [224, 224] or {"height": 224, "width": 224}.
  Extent extent(const std::string& key, const json& value) const {
    if (value.is_array() && value.size() == 2) return {side(key, value[0]), side(key, value[1])};
    if (!value.is_object()) return {side(key, value), side(key, value)};
    if (value.size() != 2 || !value.contains("height") || !value.contains("width")) {
      refuse(key, "is not implemented");
    }
    return {side(key, value["height"]), side(key, value["width"])};
  }

  std::array<float, 3> per_channel(const std::string& key, double fallback) const {
    const json value = get(key, fallback);
    std::array<float, 3> result{};
    if (value.is_array() && value.size() != result.size()) refuse(key, "does not have three channels");
    for (size_t i = 0; i < result.size(); ++i) {
      result[i] = static_cast<float>(number(key, value.is_array() ? value[i] : value));
    }
    return result;
  }

  [[noreturn]] void refuse(const std::string& key, const std::string& cause) const {
    const std::string value = get(key, nullptr).dump().substr(0, kMaxNameBytes);
    throw Error("preprocessor_config.json: ", quote(key), ": ", printable(value), " ", cause);
  }

 private:
  const json& config_;
};

// What a processor's class assumes where the file is silent, beyond what all of them share.
struct Processor {
  std::string_view family;
  size_t size;
  bool crop;
  size_t crop_size;  // zero if it has none
  Filter filter;
};

constexpr Processor kProcessors[] = {{"ViT", 224, false, 0, Filter::kBilinear},
                                     {"DeiT", 256, true, 224, Filter::kBicubic}};

const Processor& find_processor(const Settings& settings) {
  const char* key = settings.get("image_processor_type", nullptr).is_null() ? "feature_extractor_type"
                                                                            : "image_processor_type";
  const json name = settings.get(key, nullptr);
  if (name.is_null()) return kProcessors[0];
  for (const Processor& processor : kProcessors) {
    for (const char* kind :
         {"ImageProcessor", "ImageProcessorFast", "ImageProcessorPil", "FeatureExtractor"}) {
      if (name == std::string(processor.family) + kind) return processor;
    }
  }
  settings.refuse(key, "is not implemented");
}

bool is_harmless(std::string_view key, const json& value) {
  static constexpr std::string_view kWhateverTheValue[] = {
      // Records of how the file was saved.
      "_commit_hash", "_processor_class", "_valid_processor_keys", "processor_class", "transformers_version",
      // How the library computes and returns the values. Every picture is RGB here.
      "device", "disable_grouping", "do_convert_rgb", "return_tensors",
      // These processors do not read the first four. pad_size acts only with do_pad, which is refused.
      "crop_pct", "do_reduce_labels", "image_seq_length", "reduce_labels", "pad_size"};
  const bool off = value.is_null() || (key.starts_with("do_") && value == false);
  return off || std::ranges::count(kWhateverTheValue, key) > 0 ||
         (key == "data_format" && value == "channels_first") ||
         (key == "input_data_format" && value == "channels_last");
}

void refuse_unknown_keys(const json& config, const Settings& settings) {
  static constexpr std::string_view kApplied[] = {"image_processor_type",
                                                  "feature_extractor_type",
                                                  "do_resize",
                                                  "size",
                                                  "default_to_square",
                                                  "resample",
                                                  "do_center_crop",
                                                  "crop_size",
                                                  "do_rescale",
                                                  "rescale_factor",
                                                  "do_normalize",
                                                  "image_mean",
                                                  "image_std"};
  for (const auto& item : config.items()) {
    if (std::ranges::count(kApplied, item.key()) == 0 && !is_harmless(item.key(), item.value())) {
      settings.refuse(item.key(), "is not implemented");
    }
  }
}

// Where a centred crop starts. It is negative if the crop is the larger, and the rest is then black.
ptrdiff_t crop_start(size_t found, size_t wanted) {
  return (static_cast<ptrdiff_t>(found) - static_cast<ptrdiff_t>(wanted)) >> 1;  // rounds down
}

}  // namespace

ImagePreparation ImagePreparation::parse(const json& preprocessor_config) {
  const Settings settings(preprocessor_config);
  const Processor& processor = find_processor(settings);
  refuse_unknown_keys(preprocessor_config, settings);

  ImagePreparation result;
  result.resize_ = settings.flag("do_resize", true);
  result.crop_ = settings.flag("do_center_crop", processor.crop);

  json size = settings.get("size", processor.size);
  const bool given_as_number = size.is_number() && preprocessor_config.contains("size");
  if (given_as_number && !settings.flag("default_to_square", true)) size = {{"shortest_edge", size}};
  if (size.size() == 1 && size.contains("shortest_edge")) {
    if (!result.crop_) settings.refuse("size", "needs do_center_crop, since the model takes one size only");
    result.shortest_edge_ = settings.side("size", size["shortest_edge"]);
  } else {
    result.resized_ = settings.extent("size", size);
  }
  result.output_ = result.crop_ ? settings.extent("crop_size", settings.get("crop_size", processor.crop_size))
                                : result.resized_;

  const json filter = settings.get("resample", processor.filter);
  if (!is_integer_in(filter, 0, static_cast<int>(Filter::kHamming))) {
    settings.refuse("resample", "is not one of Pillow's filters, 0 to 5");
  }
  result.filter_ = filter.get<Filter>();

  if (settings.flag("do_rescale", true)) {
    result.rescale_ = settings.number("rescale_factor", settings.get("rescale_factor", 1.0 / 255));
  }
  if (settings.flag("do_normalize", true)) {
    result.mean_ = settings.per_channel("image_mean", 0.5);
    result.deviation_ = settings.per_channel("image_std", 0.5);
    if (std::ranges::count(result.deviation_, 0.0F) > 0) settings.refuse("image_std", "would divide by zero");
  }
  return result;
}

Extent ImagePreparation::resized_extent(Extent found, const std::filesystem::path& image) const {
  if (shortest_edge_ == 0) return resized_;
  const size_t shortest = std::min(found.height, found.width);
  const Extent extent{found.height * shortest_edge_ / shortest, found.width * shortest_edge_ / shortest};
  if (std::max(extent.height, extent.width) > kMaxImageSide) {
    throw Error(image, " is too narrow: resized, it would pass the limit of ", kMaxImageSide,
                " pixels a side");
  }
  return extent;
}

std::vector<float> ImagePreparation::load(const std::filesystem::path& image) const {
  Picture picture = read_picture(image);
  if (resize_) picture = resize(picture, resized_extent(picture.extent, image), filter_);
  const Extent found = picture.extent;
  if (!crop_ && found != output_) {
    throw Error(image, " is ", found.width, " x ", found.height, " pixels, but the model takes ", width(),
                " x ", height(), " and its do_resize is false");
  }

  const ptrdiff_t top = crop_start(found.height, height());
  const ptrdiff_t left = crop_start(found.width, width());
  std::vector<float> values;
  values.reserve(Picture::kChannels * height() * width());
  for (size_t channel = 0; channel < Picture::kChannels; ++channel) {
    for (size_t y = 0; y < height(); ++y) {
      for (size_t x = 0; x < width(); ++x) {
        const size_t row = y + static_cast<size_t>(top);  // wraps to a huge value above the picture
        const size_t column = x + static_cast<size_t>(left);
        const bool inside = row < found.height && column < found.width;
        const uint8_t value = inside ? picture.pixel(row, column)[channel] : 0;
        values.push_back((static_cast<float>(value * rescale_) - mean_[channel]) / deviation_[channel]);
      }
    }
  }
  return values;
}

}  // namespace enc8::tools
