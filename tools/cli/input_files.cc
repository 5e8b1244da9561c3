#include "cli/input_files.h"

#include <sstream>

#include "cli/engine.h"
#include "enc8/positions.h"
#include "io/npy.h"

namespace enc8::tools {

InputFiles::InputFiles(const InputFlags& flags, const Encoder& encoder)
    : sequence_first_(encoder.config().input == InputKind::kFeatures && !flags.batch_first) {
  if (encoder.config().input == InputKind::kTokens) {
    inputs_.ids = read<int32_t>(flags.input);
  } else {
    inputs_.src = read<float>(flags.input);
  }
  inputs_.pos = read<float>(flags.pos);
  inputs_.token_types = read<int32_t>(flags.token_types);
  inputs_.key_padding_mask = read_hide_mask(flags.key_padding_mask);
  inputs_.src_mask = read_hide_mask(flags.src_mask);
  inputs_.attention_mask.flags = read<uint8_t>(flags.attention_mask);
  inputs_.causal = flags.causal;
  inputs_.layout = flags.batch_first ? Layout::kBatchFirst : Layout::kSequenceFirst;
  inputs_.skip_padded_rows = flags.skip_padded_rows;
  const Result<Shape> shape = encoder.output_shape(inputs_);
  if (!shape) throw Error("with --input ", flags.input, ": ", shape.status().message());
  output_shape_ = *shape;
  if (!flags.sine_pos.empty()) inputs_.pos = sine_positions(flags.sine_pos);
}

template <class T>
Tensor<T> InputFiles::keep(std::vector<T> values, const Shape& shape) {
  return {std::get<std::vector<T>>(arrays_.emplace_back(std::move(values))), shape};
}

template <class T>
Tensor<T> InputFiles::read(const Path& path) {
  if (path.empty()) return {};
  paths_.push_back(path);
  const NpyArray array = NpyArray::read(path);
  const Shape shape{std::span(array.shape())};
  if constexpr (std::is_same_v<T, float>) {
    // Token ids or raw 0..255 pixels would give a plausible, wrong answer.
    if (array.kind() != NpyArray::Kind::kFloat)
      throw Error(path, " holds integers or bools, where the model takes floats");
    return keep(array.floats(), shape);
  } else if constexpr (std::is_same_v<T, int32_t>) {
    return keep(array.integers(), shape);
  } else {
    return keep(array.flags(), shape);
  }
}

// The array's type decides its meaning; its values never do.
HideMask InputFiles::read_hide_mask(const Path& path) {
  HideMask mask;
  if (!path.empty() && NpyArray::read(path).kind() == NpyArray::Kind::kFloat) {
    mask.addends = read<float>(path);
  } else {
    mask.flags = read<uint8_t>(path);
  }
  return mask;
}

Tensor<float> InputFiles::sine_positions(const std::string& spelling) {
  const size_t width = output_shape_[2];
  if (spelling == "1d") {
    std::vector<float> values(tokens() * width);
    require(sine_positions_1d(tokens(), width, values));
    return keep(std::move(values), sequence_first_ ? Shape{tokens(), 1, width} : Shape{1, tokens(), width});
  }

  Grid grid = {.batch = batch(), .channels = width};
  char times = 0;
  std::istringstream(spelling) >> grid.height >> times >> grid.width;
  if (Shape{grid.height, grid.width}.count() != tokens()) {
    throw Error("--sine-pos ", spelling, " does not make the ", tokens(), " tokens of the input, read as ",
                sequence_first_ ? "(tokens, batch, width); see --batch-first" : "(batch, tokens, width)");
  }
  std::vector<float> values(output_shape_.count());
  require(sine_positions_2d(grid, inputs_, values));
  return keep(std::move(values), output_shape_);
}

}  // namespace enc8::tools
