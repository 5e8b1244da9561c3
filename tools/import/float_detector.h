#pragma once

// What DETR has around its encoder, in FP32: the ResNet before it, and the decoder and the heads after it.

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "import/float_layer.h"
#include "import/weights.h"

namespace enc8::tools {

// (x - mean) / sqrt(variance + epsilon) * weight + bias, for each channel.
struct BatchNorm {
  Weights weight, bias, mean, variance;
  float epsilon = 1e-5f;
};

// Without a bias, and followed by a batch norm. Its input is padded with dilation * (kernel - 1) / 2 zeros.
struct FloatConvolution {
  size_t inputs() const { return weight.columns / (kernel * kernel); }
  size_t outputs() const { return weight.rows; }

  Weights weight;  // columns ordered channel, row, column
  size_t kernel = 1;
  size_t stride = 1;
  size_t dilation = 1;
  BatchNorm norm;
};

// relu(convolutions(x) + shortcut(x)), with a ReLU between the convolutions. They are 3 x 3 twice in a basic
// block; and 1 x 1, 3 x 3, 1 x 1 in a bottleneck.
struct FloatResidualBlock {
  std::vector<FloatConvolution> convolutions;
  std::optional<FloatConvolution> shortcut;  // otherwise x itself
};

// A photo is resized bilinearly, and a channel's byte becomes (byte - mean) / deviation.
struct PhotoPreparation {
  size_t shortest_side = 800;
  size_t longest_side = 1333;
  std::array<float, 3> mean = {};  // red, green, blue
  std::array<float, 3> deviation = {};
};

struct FloatDetector {
  PhotoPreparation preparation;
  FloatConvolution stem;  // 7 x 7 with stride 2, then ReLU, then a 3 x 3 maximum with stride 2
  std::vector<FloatResidualBlock> blocks;
  Affine projection;  // from the last block's channels to the encoder's width

  // For PositionKind::kLearned2d. A cell's position is its column's embedding, followed by its row's.
  Weights row_positions, column_positions;

  // The decoder has the encoder's width, activation, norm order and epsilon.
  Weights queries;
  size_t heads = 0;
  std::vector<FloatLayer> layers;
  Affine final_norm;

  Affine classes;             // one for each label, and then "no object"
  std::array<Affine, 3> box;  // with ReLU between them, and a sigmoid after
  std::vector<std::string> labels;
};

}  // namespace enc8::tools
