#pragma once

#include "enc8/model.h"
#include "picture/preparation.h"

namespace enc8::tools {

// How a picture becomes the input of a model of pixels.
Preparation preparation_of(const Model& model);

}  // namespace enc8::tools
