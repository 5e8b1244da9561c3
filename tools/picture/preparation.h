#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "picture/picture.h"
#include "picture/resize.h"

namespace enc8::tools {

class JsonValue;

// Turns an image file into a model's input, as Hugging Face's processors for ViT and DeiT do.
class ImagePreparation {
 public:
  // Takes the contents of preprocessor_config.json, and refuses by name a key that is neither applied nor
  // known to be harmless.
  static ImagePreparation parse(const nlohmann::json& preprocessor_config);

  size_t height() const { return output_.height; }
  size_t width() const { return output_.width; }

  // Reads a file with read_picture, and returns (3, height, width) values.
  std::vector<float> load(const std::filesystem::path& image) const;

 private:
  ImagePreparation() = default;

  Extent resized_extent(Extent found, const std::filesystem::path& image) const;

  bool resize_ = true;
  bool crop_ = false;
  size_t shortest_edge_ = 0;  // if set, it takes the place of resized_
  Extent resized_;
  Extent output_;
  Filter filter_ = Filter::kBilinear;
  double rescale_ = 1;
  std::array<float, 3> mean_ = {0, 0, 0};
  std::array<float, 3> deviation_ = {1, 1, 1};
};

// Refuses the keys of an image processor that were not read and may change the pixels. `harmless` are the
// processor's own keys that do not.
void refuse_unknown_image_steps(const JsonValue& settings, std::string_view harmless = "");

}  // namespace enc8::tools
