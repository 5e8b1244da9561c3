#include "support/detectors.h"

#include "picture/picture.h"
#include "support/data.h"
#include "support/models.h"

namespace enc8::testing {
namespace {

std::filesystem::path data_folder() { return data_path("detectors"); }

Pixels pixels_of(const std::filesystem::path& file) {
  const tools::Picture picture = tools::read_picture(file);
  return {picture.values, picture.extent.width, picture.extent.height};
}

// Each row is a label, a score and a box.
std::vector<Detection> objects_of(const Array& array) {
  std::vector<Detection> objects;
  for (size_t i = 0; i < array.shape.at(0); ++i) {
    const float* row = &array.values.at(6 * i);
    objects.push_back({static_cast<size_t>(row[0]), row[1], {row[2], row[3], row[4], row[5]}});
  }
  return objects;
}

}  // namespace

std::filesystem::path detector_checkpoint(const std::string& name) {
  return name.starts_with("original") ? data_folder() / name / "checkpoint.pth" : data_folder() / name;
}

tools::ImportFlags detector_flags(const std::string& name) {
  if (name == "original") return {.given = {4, "post", "relu"}, .dc5 = false};
  return {};
}

tools::FloatModel import_detector(const std::string& name) {
  return tools::import_model(detector_checkpoint(name), detector_flags(name));
}

std::vector<DetectorCase> detector_cases(const std::string& name) {
  std::vector<DetectorCase> cases;
  for (const auto& [photo, results] : read_cases(data_folder() / name / "cases.safetensors")) {
    cases.push_back({.name = photo,
                     .photo = pixels_of(data_folder() / (photo + ".png")),
                     .resized = pixels_of(data_folder() / name / (photo + ".png")),
                     .projected = results["projected"],
                     .encoded = results["encoded"],
                     .logits = results["logits"],
                     .boxes = results["boxes"],
                     .objects = objects_of(results.arrays.at("objects"))});
  }
  return cases;
}

}  // namespace enc8::testing
