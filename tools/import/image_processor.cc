#include "import/image_processor.h"

#include <nlohmann/json.hpp>

#include "picture/preparation.h"

namespace enc8::tools {

// A processor that transformers 5 has saved holds them, and overrules the older file.
JsonValue image_processor_file(Reading& reading) {
  const JsonValue inner = reading.folder.json("processor_config.json")["image_processor"];
  return inner ? inner : reading.folder.json("preprocessor_config.json");
}

void read_image_processor(Reading& reading) {
  const JsonValue file = image_processor_file(reading);
  if (!file) return reading.report("image files", "no", "there is no preprocessor_config.json");

  nlohmann::json settings = file.json();
  const JsonValue type = reading.config["image_processor_type"];
  if (!file["image_processor_type"] && !file["feature_extractor_type"] && type)
    settings["image_processor_type"] = type.text();

  const Config& config = reading.model.config;
  try {
    const auto [width, height] = parse_preparation(settings).output;
    if (config.channels != 3 || height != config.image_height || width != config.image_width)
      throw Error(file.name(), " makes images of another shape than the model takes");
    reading.model.image_preparation = settings.dump();
    reading.report("image files", "yes", file.name());
  } catch (const Error& error) {
    reading.report("image files", "no", error.what());
  }
}

}  // namespace enc8::tools
