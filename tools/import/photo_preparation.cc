#include "import/photo_preparation.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "enc8/detector.h"
#include "import/image_processor.h"
#include "picture/preparation.h"

namespace enc8::tools {
namespace {

constexpr const char* kNoSuchPreparation = "which is not implemented";

// A null in the file does not bring the default back: in transformers it turns the step off.
JsonValue with_defaults(const JsonValue& file) {
  nlohmann::json settings = {{"do_resize", true},
                             {"max_size", 1333},
                             {"resample", 2},
                             {"do_rescale", true},
                             {"rescale_factor", 1.0 / 255},
                             {"do_normalize", true},
                             {"image_mean", {0.485, 0.456, 0.406}},
                             {"image_std", {0.229, 0.224, 0.225}},
                             {"do_pad", true}};
  for (const auto& [key, value] : file.members()) settings[key] = value.json();
  return {std::move(settings), file.name()};
}

size_t read_side(const JsonValue& side, size_t limit) {
  if (!side || side.count() == 0 || side.count() > limit)
    side.refuse("and a size from 1 to " + std::to_string(limit) + " is needed");
  return side.count();
}

// Older files give the shorter side as `size`, and the cap as `max_size`. The Table Transformers of version
// 1.1 give the cap alone.
void read_sides(const JsonValue& settings, PhotoPreparation& preparation) {
  const JsonValue size = settings["size"];
  if (!size) return;
  const bool is_old = size.json().is_number();
  if (!is_old && !(size.is_object() && size["longest_edge"] && size.unread("shortest_edge").empty()))
    size.refuse("and enc8 resizes only by shortest_edge and longest_edge");
  const JsonValue longest = is_old ? settings["max_size"] : size["longest_edge"];
  const JsonValue shortest = is_old ? size : size["shortest_edge"].otherwise(longest);
  preparation.longest_side = read_side(longest, Image::kMaxSide);
  preparation.shortest_side =
      std::min(read_side(shortest, DetectorLimits::kMaxSize), preparation.longest_side);
}

double for_channel(const JsonValue& values, size_t channel) {
  if (!values.is_list()) return values.number();
  if (values.json().size() != 3) values.refuse("which does not have three channels");
  return values.elements()[channel].number();
}

// (byte * factor - mean) / deviation, with the factor moved into the other two.
void read_normalization(const JsonValue& settings, PhotoPreparation& preparation) {
  const double factor = settings["do_rescale"].flag(false) ? settings["rescale_factor"].number() : 1;
  if (!std::isnormal(factor)) settings["rescale_factor"].refuse("which leaves nothing of the photo");
  const bool normalizes = settings["do_normalize"].flag(false);
  const JsonValue means = settings["image_mean"], deviations = settings["image_std"];
  for (size_t i = 0; i < preparation.mean.size(); ++i) {
    preparation.mean.at(i) = static_cast<float>((normalizes ? for_channel(means, i) : 0) / factor);
    preparation.deviation.at(i) = static_cast<float>((normalizes ? for_channel(deviations, i) : 1) / factor);
    if (!std::isfinite(preparation.mean.at(i))) means.refuse("which is not finite");
    if (!std::isnormal(preparation.deviation.at(i))) deviations.refuse("which no pixel can be divided by");
  }
}

void refuse_other_steps(const JsonValue& settings) {
  const JsonValue type = settings["image_processor_type"].otherwise(settings["feature_extractor_type"]);
  if (type && !matches(type.text(),
                       "DetrImageProcessor|DetrImageProcessorFast|DetrImageProcessorPil|"
                       "DetrFeatureExtractor"))
    type.refuse(kNoSuchPreparation);
  if (!settings["do_resize"].flag(false)) settings["do_resize"].refuse("and enc8 resizes every photo");
  if (!settings["resample"].equals("2"))
    settings["resample"].refuse("and enc8 resizes bilinearly, which is 2");
  // Without a size, padding only evens out a batch.
  if (settings["do_pad"].flag(false) && settings["pad_size"])
    settings["pad_size"].refuse("and enc8 does not pad photos");
  refuse_unknown_image_steps(settings,
                             "max_size|pad_and_return_pixel_mask|"
                             // These are about a training set's annotations.
                             "format|do_convert_annotations|return_segmentation_masks|masks_path");
}

}  // namespace

PhotoPreparation read_photo_preparation(Reading& reading) {
  const JsonValue file = image_processor_file(reading), settings = with_defaults(file);
  PhotoPreparation preparation;
  read_sides(settings, preparation);
  read_normalization(settings, preparation);
  refuse_other_steps(settings);
  reading.report("photo",
                 std::to_string(preparation.shortest_side) + " pixels, at most " +
                     std::to_string(preparation.longest_side) + " long",
                 file ? file.name() : "DETR's defaults, as there is no preprocessor_config.json");
  return preparation;
}

}  // namespace enc8::tools
