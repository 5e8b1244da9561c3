#pragma once

// A model in FP32, free of its checkpoint's names and of the model file's format. Each family's importer
// builds one; the converter quantizes it, and the reference runs it.

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "enc8/model.h"
#include "import/float_detector.h"
#include "import/float_layer.h"
#include "import/weights.h"
#include "vocabulary/word_piece.h"

namespace enc8::tools {

// norm(word + position + type)
struct TokenStem {
  Weights words, positions;
  Weights types;  // no rows if the model has no token types
  Affine norm;
  // If not negative, RoBERTa's positions: this id has this position, and other tokens count on from it.
  int position_padding_id = -1;
};

// The class token, then each patch projected, plus positions.
struct PatchStem {
  Affine projection;
  Weights class_token, positions;
};

// Two convolutions over time, plus positions.
struct MelStem {
  Affine conv1, conv2;  // inputs ordered channel, tap
  Weights positions;
};

// The alternatives are in the order of InputKind. A model of features has no stem.
using FloatStem = std::variant<std::monostate, TokenStem, PatchStem, MelStem>;

enum class PoolingMode { kMean, kFirstToken };

struct PoolingHead {
  PoolingMode mode = PoolingMode::kMean;
  bool normalize = false;
};

enum class PoolerActivation { kTanh, kRelu };

// output(activation(pooler(first token))), or output(first token) without a pooler.
struct ClassifierHead {
  std::optional<Affine> pooler;
  PoolerActivation pooler_activation = PoolerActivation::kTanh;
  Affine output;
  std::vector<std::string> labels;
};

// The alternatives are in the order of HeadKind.
using FloatHead = std::variant<std::monostate, PoolingHead, ClassifierHead>;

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
  FloatHead head;
  std::optional<FloatDetector> detector;  // for HeadKind::kDetector
  std::optional<WordPiece> tokenizer;
  std::string image_preparation;  // the image processor's settings as JSON, or empty

  std::vector<Setting> settings;
  std::vector<std::filesystem::path> files;  // all that were read
};

// As --activation spells it.
inline const char* activation_name(Activation activation) {
  return std::array{"relu", "gelu", "gelu-tanh"}.at(static_cast<size_t>(activation));
}

}  // namespace enc8::tools
