#pragma once

// An encoder as a checkpoint holds it: settings, and handles to FP32 weights that are still in their files.

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checkpoint/stored_tensor.h"
#include "enc8/model.h"
#include "model_generated.h"

namespace enc8::tools {

// Row-major.
struct Matrix {
  Matrix(size_t row_count, size_t column_count)
      : rows(row_count), columns(column_count), values(row_count * column_count) {}

  std::span<float> row(size_t index) { return std::span(values).subspan(index * columns, columns); }
  std::span<const float> row(size_t index) const {
    return std::span(values).subspan(index * columns, columns);
  }

  size_t rows;
  size_t columns;
  std::vector<float> values;
};

// Some rows of a tensor. Without a tensor, they are zeros.
struct Weights {
  Weights slice(size_t first_row, size_t count) const {
    return {tensor, first + first_row * columns, count, columns};
  }

  Matrix read() const {
    Matrix matrix(rows, columns);
    if (tensor) tensor->read(first, matrix.values);
    return matrix;
  }

  std::optional<StoredTensor> tensor;
  size_t first = 0;
  size_t rows = 0;
  size_t columns = 0;
};

// A linear layer, a convolution or a norm. Vectors are single columns.
struct Affine {
  Affine slice(size_t first_row, size_t count) const {
    return {weight.slice(first_row, count), bias.slice(first_row, count)};
  }

  Weights weight;
  Weights bias;
};

struct SourceLayer {
  Affine query, key, value, out, up, down, norm1, norm2;
};

// Only the part for Config::input is filled.
struct SourceInput {
  Weights positions;
  Weights words, types;
  Affine norm;
  int padding_id = -1;
  Affine patch_projection;
  Weights class_token;
  Affine conv1, conv2;  // inputs ordered channel, tap
};

// Only the part for Config::head is filled.
struct SourceHead {
  schema::PoolingMode pooling = schema::PoolingMode::Mean;
  bool normalize = false;
  std::optional<Affine> pooler;
  schema::PoolerActivation pooler_activation = schema::PoolerActivation::Tanh;
  Affine output;
  std::vector<std::string> labels;
  schema::Scoring scoring = schema::Scoring::Softmax;
};

// As --activation spells it.
inline const char* activation_name(Activation activation) {
  return std::array{"relu", "gelu", "gelu-tanh"}.at(static_cast<size_t>(activation));
}

// A line of the converter's report.
struct Setting {
  std::string name;
  std::string value;
  std::string origin;
};

// What weights cannot tell.
struct LayerSettings {
  std::optional<size_t> heads;
  std::optional<std::string> norm;  // "pre" or "post"
  std::optional<std::string> activation;
  std::optional<double> epsilon;
};

struct SourceFlags {
  LayerSettings given;     // these override a config
  LayerSettings fallback;  // these count only where nothing else speaks
  std::string fallback_family;
  std::optional<std::string> prefix;
  std::optional<std::string> family;
  std::optional<std::string> pooling;  // "mean", "first" or "none"
};

struct SourceModel {
  // Throws Error for anything that the converted model would not compute as the checkpoint's own code does.
  static SourceModel open(const std::filesystem::path& checkpoint, const SourceFlags& flags);

  std::string family;
  Config config;
  SourceInput input;
  std::vector<SourceLayer> layers;
  Affine final_norm;
  SourceHead head;
  std::shared_ptr<const schema::WordPieceT> tokenizer;
  std::string image_preparation;

  std::vector<Setting> settings;
  std::vector<std::filesystem::path> files;  // all that were read
};

}  // namespace enc8::tools
