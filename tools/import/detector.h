#pragma once

#include <string_view>

#include "import/reading.h"
#include "import/stack.h"

namespace enc8::tools {

// Where DETR's other parts are. Names may list alternatives.
struct DetectorNames {
  std::string_view encoder;  // how the name of the encoder's module ends; the rest are relative to its start
  std::string_view backbone;
  std::string_view resnet;  // the modules inside the backbone's that may hold the ResNet
  std::string_view projection, row_positions, column_positions, queries;
  std::string_view decoder, decoder_norm;
  DecoderLayerNames decoder_layer;
  std::string_view classes, box;
};

// Comes after the encoder. Reads the rest of DETR if the checkpoint has all of it and the flags allow, and
// otherwise reports why not.
void read_detector(Reading& reading, const DetectorNames& names);

}  // namespace enc8::tools
