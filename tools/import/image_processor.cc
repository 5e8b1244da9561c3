#include "import/image_processor.h"

#include <nlohmann/json.hpp>

#include "picture/preparation.h"

namespace enc8::tools {
namespace {

nlohmann::json processor_settings(const Reading& reading, const JsonValue& file, std::string_view processor) {
  nlohmann::json settings = file.json();
  if (file["image_processor_type"] || file["feature_extractor_type"]) return settings;
  const JsonValue type = reading.config["image_processor_type"];
  if (type || !processor.empty())
    settings["image_processor_type"] = type ? type.text() : std::string(processor) + "ImageProcessor";
  return settings;
}

}  // namespace

// A processor that transformers 5 has saved holds them, and overrules the older file.
JsonValue image_processor_file(Reading& reading) {
  const JsonValue inner = reading.folder.json("processor_config.json")["image_processor"];
  return inner ? inner : reading.folder.json("preprocessor_config.json");
}

void use_image_preparation(Reading& reading, const nlohmann::json& settings, const std::string& origin) {
  const Config& config = reading.model.config;
  try {
    const auto [width, height] = parse_preparation(settings).output;
    if (config.channels != 3 || height != config.image_height || width != config.image_width)
      throw Error(origin, " makes images of another shape than the model takes");
    reading.model.image_preparation = settings.dump();
    reading.report("image files", "yes", origin);
  } catch (const Error& error) {
    reading.report("image files", "no", error.what());
  }
}

void read_image_processor(Reading& reading, std::string_view processor) {
  const JsonValue file = image_processor_file(reading);
  if (!file) return reading.report("image files", "no", "there is no preprocessor_config.json");
  use_image_preparation(reading, processor_settings(reading, file, processor), file.name());
}

std::optional<detail::ImageSize> prepared_size(Reading& reading, std::string_view processor) {
  const JsonValue file = image_processor_file(reading);
  if (!file) return std::nullopt;
  const nlohmann::json settings = processor_settings(reading, file, processor);
  try {
    return parse_preparation(settings).output;
  } catch (const Error&) {
    return std::nullopt;  // read_image_processor reports the cause
  }
}

}  // namespace enc8::tools
