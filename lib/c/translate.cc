#include "c/translate.h"

#include <algorithm>

namespace enc8::c {
namespace {

// Enumerations cross by value. tests/c_api compares each of them by name.
static_assert(ENC8_ISA_COUNT == kAllIsas.size() + 1 && ENC8_STAGE_COUNT == kStageCount);
static_assert(ENC8_FORMAT_VERSION == kFormatVersion && ENC8_MODEL_ALIGNMENT == Model::kAlignment);
static_assert(ENC8_IN_PLACE_ALIGNMENT == Model::kInPlaceAlignment);
static_assert(ENC8_MAX_RANK == Shape::kMaxRank && sizeof(enc8_status::message) == Status::kMessageCapacity);

// Sizes past the rank may be uninitialized, and Shape compares them all.
Shape shape_from_c(const enc8_shape& given) {
  Shape shape;
  shape.rank = given.rank;
  std::copy_n(given.dims, std::min(given.rank, Shape::kMaxRank), shape.dims.begin());
  return shape;
}

template <class T>
void assign(Tensor<T>& tensor, const auto& given) {
  tensor = {{given.values, given.count}, shape_from_c(given.shape)};
}

void assign(HideMask& mask, const enc8_hide_mask& given) {
  assign(mask.flags, given.flags);
  assign(mask.addends, given.addends);
}

}  // namespace

Options from_c(const enc8_options* options) {
  return options ? Options{static_cast<Isa>(options->isa), !options->no_skip_zeros, options->in_place}
                 : Options{};
}

Limits from_c(const enc8_limits* limits) { return {limits->batch, limits->tokens, limits->threads}; }

Executor from_c(const enc8_executor* executor) {
  return executor ? Executor{executor->run, executor->context} : Executor{};
}

Inputs from_c(const enc8_inputs* inputs) {
  Inputs result;
  assign(result.src, inputs->src);
  assign(result.pos, inputs->pos);
  assign(result.ids, inputs->ids);
  assign(result.token_types, inputs->token_types);
  assign(result.key_padding_mask, inputs->key_padding_mask);
  assign(result.src_mask, inputs->src_mask);
  assign(result.attention_mask.flags, inputs->attention_mask);
  result.causal = inputs->causal;
  result.layout = static_cast<Layout>(inputs->layout);
  result.skip_padded_rows = inputs->skip_padded_rows;
  if (inputs->stop_early) result.layers = inputs->layers;
  result.prompt_tokens = inputs->prompt_tokens;
  return result;
}

Image from_c(const enc8_image* image) {
  return {{image->pixels, image->count},
          image->width,
          image->height,
          static_cast<PixelFormat>(image->format),
          image->stride};
}

DetectorLimits from_c(const enc8_detector_limits* limits) {
  return {limits->width, limits->height, limits->size, limits->threads};
}

enc8_status to_c(const Status& status) {
  enc8_status result = {static_cast<enc8_code>(status.code())};
  std::copy_n(status.message(), Status::kMessageCapacity, result.message);
  return result;
}

enc8_config to_c(const Config& config) {
  return {.width = config.width,
          .heads = config.heads,
          .hidden = config.hidden,
          .layers = config.layers,
          .activation = static_cast<enc8_activation>(config.activation),
          .pre_norm = config.pre_norm,
          .final_norm = config.final_norm,
          .epsilon = config.epsilon,
          .input = static_cast<enc8_input_kind>(config.input),
          .max_tokens = config.max_tokens,
          .vocabulary = config.vocabulary,
          .token_types = config.token_types,
          .channels = config.channels,
          .image_height = config.image_height,
          .image_width = config.image_width,
          .patch_size = config.patch_size,
          .mel_bins = config.mel_bins,
          .mel_frames = config.mel_frames,
          .head = static_cast<enc8_head_kind>(config.head),
          .labels = config.labels,
          .scoring = static_cast<enc8_scoring>(config.scoring),
          .head_size = config.head_size,
          .positions = static_cast<enc8_position_kind>(config.positions),
          .layout = static_cast<enc8_layout>(config.layout),
          .padding_id = config.padding_id,
          .queries = config.queries,
          .shortest_side = config.shortest_side,
          .longest_side = config.longest_side,
          .bits = config.bits,
          .embedding_size = config.embedding_size,
          .prompts = config.prompts,
          .gated = config.gated,
          .rms_norm = config.rms_norm,
          .rotary = config.rotary,
          .relative_bias = config.relative_bias,
          .window = config.window,
          .prefix_tokens = config.prefix_tokens,
          .feature_stage = config.feature_stage};
}

enc8_detection to_c(const Detection& object) {
  return {object.label, object.score, {object.box.x0, object.box.y0, object.box.x1, object.box.y1}};
}

enc8_shape to_c(const Shape& shape) {
  enc8_shape result = {shape.rank};
  std::ranges::copy(shape.dims, result.dims);
  return result;
}

}  // namespace enc8::c
