#pragma once

#include <cstdint>
#include <deque>
#include <variant>
#include <vector>

#include "cli/commands.h"
#include "enc8/encoder.h"

namespace enc8::tools {

// The arrays that a command's flags name, read and checked against a model.
class InputFiles {
 public:
  InputFiles(const InputFlags& flags, const Encoder& encoder);
  InputFiles(const InputFiles&) = delete;
  InputFiles& operator=(const InputFiles&) = delete;

  // Views of this object's arrays.
  const Inputs& inputs() const { return inputs_; }
  const std::vector<Path>& paths() const { return paths_; }

  const Shape& output_shape() const { return output_shape_; }
  size_t batch() const { return output_shape_[sequence_first_ ? 1 : 0]; }
  size_t tokens() const { return output_shape_[sequence_first_ ? 0 : 1]; }

 private:
  template <class T>
  Tensor<T> keep(std::vector<T> values, const Shape& shape);
  template <class T>
  Tensor<T> read(const Path& path);
  HideMask read_hide_mask(const Path& path);
  Tensor<float> sine_positions(const std::string& grid);

  std::deque<std::variant<std::vector<float>, std::vector<int32_t>, std::vector<uint8_t>>> arrays_;
  std::vector<Path> paths_;
  Inputs inputs_;
  Shape output_shape_;
  bool sequence_first_;
};

}  // namespace enc8::tools
