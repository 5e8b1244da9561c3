#pragma once

#include "import/reading.h"

namespace enc8::tools {

// Follows the settings of transformers' DetrImageProcessor, or refuses them. Without any, gives DETR's.
PhotoPreparation read_photo_preparation(Reading& reading);

}  // namespace enc8::tools
