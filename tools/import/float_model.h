#pragma once

// A model in FP32, free of its checkpoint's names and of the model file's format. Each family's importer
// builds one; the converter quantizes it, and the reference runs it.

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "enc8/model.h"
#include "import/float_detector.h"
#include "import/float_head.h"
#include "import/float_layer.h"
#include "import/float_stem.h"
#include "import/weights.h"
#include "vocabulary/tokenizer_table.h"

namespace enc8::tools {

// A line of the converter's report.
struct Setting {
  std::string name;
  std::string value;
  std::string origin;
};

struct FloatModel {
  std::string family;
  Config config;
  FloatStem stem;
  std::vector<FloatLayer> layers;
  Affine final_norm;  // if Config::final_norm
  // If Config::relative_bias, what is added to scores. It has a row for each head, whose middle is for a
  // query and a key at the same position. Later columns are for earlier keys, and the ends for all greater
  // distances.
  Matrix relative_bias = {0, 0};
  FloatHead head;
  std::optional<FloatDetector> detector;  // for HeadKind::kDetector
  std::optional<TokenizerTable> tokenizer;
  std::string image_preparation;  // the image processor's settings as JSON, or empty

  std::vector<Setting> settings;
  std::vector<std::filesystem::path> files;  // all that were read
};

// As --activation spells it.
inline const char* activation_name(Activation activation) {
  return std::array{"relu", "gelu", "gelu-tanh", "silu"}.at(static_cast<size_t>(activation));
}

}  // namespace enc8::tools
