#include "engine/images.h"

#include "format/preparation.h"
#include "io/error.h"
#include "io/json.h"

namespace enc8::tools {

Preparation preparation_of(const Model& model) {
  if (const std::optional<Preparation> stored = detail::stored_preparation(model)) return *stored;
  if (model.config().input != InputKind::kPixels) throw Error("this model does not take images");
  const std::string_view settings = model.image_preparation();  // all that format 1 has
  if (settings.empty()) {
    throw Error(
        "this model does not say how to prepare an image: convert it with a preprocessor_config.json "
        "beside it, and see the line \"image files\" of the report");
  }
  return parse_preparation(parse_json(settings, "the model's image preparation"));
}

}  // namespace enc8::tools
