#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <vector>

#include "io/picture.h"

namespace enc8::tools {

// Turns an image file into a model's input, as Hugging Face's ViTImageProcessor does.
class ImagePreparation {
 public:
  // Takes the contents of preprocessor_config.json, and refuses by name a setting that is not implemented.
  static ImagePreparation parse(const nlohmann::json& preprocessor_config);

  size_t height() const { return output_.height; }
  size_t width() const { return output_.width; }

  // Reads a JPEG or PNG file, and returns (3, height, width) values.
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

}  // namespace enc8::tools
