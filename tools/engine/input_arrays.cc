#include "engine/input_arrays.h"

#include <algorithm>

#include "io/error.h"

namespace enc8::tools {
namespace {

Arrays read_arrays(const ArrayFlags& flags) {
  const auto read = [](const Path& path) {
    return path.empty() ? std::nullopt : std::optional(NpyArray::read(path));
  };
  return {read(flags.input),       read(flags.pos),
          read(flags.token_types), read(flags.key_padding_mask),
          read(flags.src_mask),    read(flags.attention_mask)};
}

bool holds_floats(const std::optional<NpyArray>& array) {
  return array && array->kind() == NpyArray::Kind::kFloat;
}

// The library checks every shape, but only of a batch, which takes knowing the axes.
void check_axes(const NpyArray& input, InputKind kind) {
  const auto [rank, expected] =
      std::array<std::pair<size_t, const char*>, 4>{
          {{3, "features of shape (tokens, batch, width) or (batch, tokens, width)"},
           {2, "token ids of shape (batch, tokens)"},
           {4, "pixels of shape (batch, channels, height, width)"},
           {3, "a log-mel spectrogram of shape (batch, bins, frames)"}}}
          .at(static_cast<size_t>(kind));
  if (input.shape().size() != rank) {
    throw Error(input.name(), " has shape ", shape_text(input.shape()), "; this model takes ", expected);
  }
  if (std::ranges::count(input.shape(), size_t{0}) > 0) {
    throw Error(input.name(), " is empty: its shape is ", shape_text(input.shape()));
  }
}

Layout layout_of(const NpyArray& features, Layout flagged, const Config& config) {
  if (flagged != Layout::kDefault) return flagged;
  if (config.layout != Layout::kDefault) return config.layout;
  if (config.feature_stage) {
    throw Error("the order of the axes of ", features.name(),
                " is ambiguous. Pass --batch-first for (batch, tokens, features) or --sequence-first for "
                "(tokens, batch, features), here or to `convert`");
  }
  if (const size_t count = features.shape()[1]; features.shape()[0] == 1 && count > 1) {
    throw Error(features.name(), " has shape ", shape_text(features.shape()),
                ", which is ambiguous. Pass --batch-first for one sample of ", count,
                " tokens, or --sequence-first for ", count, " samples of one token");
  }
  return Layout::kSequenceFirst;
}

// PyTorch would add these floats to the scores, which hides nothing, and is hardly ever what was meant.
void refuse_flags_as_floats(const std::optional<NpyArray>& mask, const char* flag) {
  if (!holds_floats(mask) || !mask->is_zeros_and_ones()) return;
  throw Error(flag, " ", mask->name(),
              " holds floats that are all 0 or 1, which is ambiguous: a float is added to the score, and "
              "hides nothing. "
              "If 1 hides a key, save the mask as bool; if 1 keeps it, use --attention-mask");
}

}  // namespace

template <class T>
Tensor<T> InputArrays::File::read(const std::optional<Slice>& slice) {
  if (!array) return {};
  Shape shape{std::span(array->shape())};
  if (slice) shape.dims[slice->axis] = slice->count;
  if constexpr (std::is_same_v<T, float>) {
    if (const auto values = array->floats_in_place(slice); !values.empty()) return {values, shape};
    return {floats = array->floats(slice), shape};
  } else if constexpr (std::is_same_v<T, int32_t>) {
    // Always a copy, which no other thread can change once it has been checked.
    return {integers = array->integers(slice), shape};
  } else {
    if (const auto values = array->flags_in_place(slice); !values.empty()) return {values, shape};
    return {flags = array->flags(slice), shape};
  }
}

InputArrays::InputArrays(const ArrayFlags& flags, const Encoder& encoder)
    : InputArrays(read_arrays(flags), flags, encoder) {}

InputArrays::InputArrays(const Arrays& arrays, const ArrayFlags& flags, const Encoder& encoder)
    : flags_(flags),
      encoder_(encoder),
      input_{arrays.input},
      pos_{arrays.pos},
      token_types_{arrays.token_types},
      key_padding_mask_{arrays.key_padding_mask},
      src_mask_{arrays.src_mask},
      attention_mask_{arrays.attention_mask} {
  const Config& config = encoder.config();
  for (const File* file : {&input_, &pos_}) {
    // Token ids or raw 0..255 pixels would give a plausible, wrong answer.
    if (config.input != InputKind::kTokens && file->array && !holds_floats(file->array))
      throw Error(file->array->name(), " holds integers or bools, where the model takes floats");
  }
  const NpyArray& input = *input_.array;
  check_axes(input, config.input);
  refuse_flags_as_floats(key_padding_mask_.array, "--key-padding-mask");
  refuse_flags_as_floats(src_mask_.array, "--src-mask");

  if (config.input == InputKind::kFeatures) {
    layout_ = layout_of(input, flags.layout, config);
    tokens_ = input.shape()[1 - sample_axis()] + config.prefix_tokens;
    if (const size_t width = config.channels != 0 ? config.channels : config.width;
        input.shape()[2] != width) {
      throw Error(input.name(), " has shape ", shape_text(input.shape()),
                  "; this model takes features that are ", width, " wide");
    }
  } else if (flags.layout == Layout::kSequenceFirst) {
    throw Error("--sequence-first is for features; this model's input always has the batch first");
  } else {
    tokens_ = config.input == InputKind::kTokens ? input.shape()[1] : config.max_tokens;
  }
  if (config.max_tokens != 0 && tokens_ > config.max_tokens) {
    throw Error(input.name(), " has ", tokens_ - config.prefix_tokens,
                " tokens in a sample, and the model has positions for ",
                config.max_tokens - config.prefix_tokens);
  }

  if (!flags.sine_pos.empty()) {
    sine_positions_.emplace(flags.sine_pos, config, tokens_, layout_);
  } else if (!pos_.array && config.positions != PositionKind::kOptional) {
    throw Error("this model needs the positions that it was trained with. Pass ",
                config.positions == PositionKind::kSine2d
                    ? "the grid of the features as --sine-pos HxW, or an array"
                    : "its learned ones",
                " with --pos");
  }
}

// Nothing stands for the whole array: the batch is all there is, or the samples share it.
std::optional<Slice> InputArrays::slice_of(const File& file, size_t first, size_t count) const {
  if (!file.array || count == size()) return {};
  const std::vector<size_t>& shape = file.array->shape();
  const size_t axis = &file == &input_ || &file == &pos_ ? sample_axis() : 0;
  const size_t heads = encoder_.config().heads;
  const bool is_src_mask = &file == &src_mask_;
  if (shape.size() < 2 || (is_src_mask && shape.size() == 2)) return {};
  if (shape[axis] == size()) return Slice{axis, first, count};
  if (is_src_mask && shape.size() == 3 && shape[0] == size() * heads)
    return Slice{0, first * heads, count * heads};
  if (shape[axis] == 1 && shape.size() > 2) return {};
  throw Error(file.array->name(), " has shape ", shape_text(shape), ", which does not fit the ", size(),
              " samples of the input");
}

Inputs InputArrays::read(size_t first, size_t count) {
  const auto slice = [&](const File& file) { return slice_of(file, first, count); };
  // The array's type decides its meaning; its values never do.
  const auto hide_mask = [&](File& file) {
    HideMask mask;
    if (holds_floats(file.array)) {
      mask.addends = file.read<float>(slice(file));
    } else {
      mask.flags = file.read<uint8_t>(slice(file));
    }
    return mask;
  };

  Inputs inputs;
  if (encoder_.config().input == InputKind::kTokens) {
    inputs.ids = input_.read<int32_t>(slice(input_));
  } else {
    inputs.src = input_.read<float>(slice(input_));
  }
  inputs.pos = pos_.read<float>(slice(pos_));
  inputs.token_types = token_types_.read<int32_t>(slice(token_types_));
  inputs.key_padding_mask = hide_mask(key_padding_mask_);
  inputs.src_mask = hide_mask(src_mask_);
  inputs.attention_mask.flags = attention_mask_.read<uint8_t>(slice(attention_mask_));
  inputs.causal = flags_.causal;
  inputs.layout = layout_;
  inputs.skip_padded_rows = flags_.skip_padded_rows;
  if (sine_positions_) sine_positions_->apply(inputs, first);

  const Result<Shape> shape = encoder_.output_shape(inputs);
  if (!shape) throw Error("with --input ", input_.array->name(), ": ", shape.status().message());
  return inputs;
}

}  // namespace enc8::tools
