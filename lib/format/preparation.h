#pragma once

// How a model of pixels has its images prepared.

#include <optional>

#include "enc8/model.h"
#include "image/preparation.h"

namespace enc8::schema {
struct PatchInput;
}

namespace enc8::detail {

class Loader;

void verify_preparation(Loader& load, const schema::PatchInput& input);

// Nothing if the file does not say.
std::optional<Preparation> stored_preparation(const Model& model);

}  // namespace enc8::detail
