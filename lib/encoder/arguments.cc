#include "encoder/arguments.h"

#include <cstdint>

namespace enc8::detail {
namespace {

Result<Extent> check_features(const Config& config, const Inputs& inputs) {
  const bool batch_first = inputs.layout == Layout::kBatchFirst;
  const Shape& shape = inputs.src.shape;
  if (shape.rank != 3 || shape[2] != config.width) {
    return fail(Code::kBadShape, "src has shape {}; expected ({}, {})", shape,
                batch_first ? "batch, tokens" : "tokens, batch", config.width);
  }
  const size_t batch_axis = batch_first ? 0 : 1;
  if (inputs.pos.given()) {
    Shape shared = shape;
    shared.dims[batch_axis] = 1;
    if (inputs.pos.shape != shape && inputs.pos.shape != shared) {
      return fail(Code::kBadShape, "pos has shape {}; expected {} or {}", inputs.pos.shape, shape, shared);
    }
    ENC8_TRY(check_count("pos", inputs.pos));
  }
  return Extent{shape[batch_axis], shape[1 - batch_axis]};
}

Result<Extent> check_ids(const Config& config, const Inputs& inputs) {
  const Shape& shape = inputs.ids.shape;
  if (shape.rank != 2) return fail(Code::kBadShape, "ids has shape {}; expected (batch, tokens)", shape);
  if (shape[1] > config.max_tokens) {
    return fail(Code::kOverLimit, "ids has {} tokens, and the model has positions for {}", shape[1],
                config.max_tokens);
  }
  if (inputs.token_types.given()) {
    if (inputs.token_types.shape != shape) {
      return fail(Code::kBadShape, "token_types has shape {}; expected {}", inputs.token_types.shape, shape);
    }
    ENC8_TRY(check_count("token_types", inputs.token_types));
  }
  return Extent{shape[0], shape[1]};
}

Result<Extent> check_pixels(const Config& config, const Shape& shape) {
  if (shape != Shape{shape[0], config.channels, config.image_height, config.image_width}) {
    return fail(Code::kBadShape, "src has shape {}; expected pixels of shape (batch, {}, {}, {})", shape,
                config.channels, config.image_height, config.image_width);
  }
  return Extent{shape[0], config.max_tokens};
}

Result<Extent> check_spectrogram(const Config& config, const Shape& shape) {
  if (shape != Shape{shape[0], config.mel_bins, config.mel_frames}) {
    return fail(Code::kBadShape, "src has shape {}; expected a log-mel spectrogram of shape (batch, {}, {})",
                shape, config.mel_bins, config.mel_frames);
  }
  return Extent{shape[0], config.max_tokens};
}

Result<Extent> check_shapes(const Config& config, const Inputs& inputs) {
  switch (config.input) {
    case InputKind::kTokens: return check_ids(config, inputs);
    case InputKind::kPixels: return check_pixels(config, inputs.src.shape);
    case InputKind::kMel: return check_spectrogram(config, inputs.src.shape);
    default: return check_features(config, inputs);
  }
}

bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  const auto a_first = reinterpret_cast<uintptr_t>(a.data()), b_first = reinterpret_cast<uintptr_t>(b.data());
  return !a.empty() && !b.empty() && a_first < b_first + b.size() && b_first < a_first + a.size();
}

}  // namespace

Result<Extent> check_inputs(const Config& config, const Inputs& inputs) {
  const bool text = config.input == InputKind::kTokens;
  if (text && inputs.src.given()) return fail(Code::kBadArgument, "this model takes token ids, not src");
  if (!text && (inputs.ids.given() || inputs.token_types.given())) {
    return fail(Code::kBadArgument, "this model takes floats in src, not token ids or types");
  }
  if (config.input != InputKind::kFeatures && inputs.pos.given()) {
    return fail(Code::kBadArgument, "this model has positions of its own, and takes no pos");
  }
  if (inputs.layers > config.layers) {
    return fail(Code::kBadArgument, "cannot stop after {} layers: the model has {}", *inputs.layers,
                config.layers);
  }

  Result<Extent> extent = check_shapes(config, inputs);
  ENC8_TRY(extent.status());
  ENC8_TRY(text ? check_count("ids", inputs.ids) : check_count("src", inputs.src));
  if (extent->batch == 0 || extent->tokens == 0) {
    return fail(Code::kBadShape, "the input is empty: its shape is {}",
                text ? inputs.ids.shape : inputs.src.shape);
  }
  return extent;
}

Status check_output(const Inputs& inputs, std::span<const float> out, const Shape& shape, bool in_place) {
  ENC8_TRY(check_count("out", Tensor<float>{out, shape}));
  const bool is_src = in_place && out.data() == inputs.src.values.data();
  for (const std::span<const std::byte> input :
       {std::as_bytes(is_src ? std::span<const float>() : inputs.src.values),
        std::as_bytes(inputs.pos.values), std::as_bytes(inputs.ids.values),
        std::as_bytes(inputs.token_types.values), std::as_bytes(inputs.key_padding_mask.flags.values),
        std::as_bytes(inputs.key_padding_mask.addends.values), std::as_bytes(inputs.src_mask.flags.values),
        std::as_bytes(inputs.src_mask.addends.values), std::as_bytes(inputs.attention_mask.flags.values)}) {
    if (overlap(std::as_bytes(out), input)) {
      return fail(Code::kBadArgument,
                  "out overlaps an input; it may only be the very memory of features in src");
    }
  }
  return {};
}

Shape place_in(const Shape& shape, size_t index) {
  Shape place = shape;
  for (size_t axis = shape.rank; axis-- > 0; index /= shape[axis]) place.dims[axis] = index % shape[axis];
  return place;
}

}  // namespace enc8::detail
