#include "encoder/batch.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"

namespace enc8::detail {
namespace {

Status check_finite(const RowKernels& kernels, const char* name, const Tensor<float>& tensor,
                    std::span<const float> part) {
  if (std::isfinite(kernels.magnitude(part.data(), part.size()))) return {};
  const float& bad =
      *std::find_if(part.begin(), part.end(), [](float value) { return !std::isfinite(value); });
  return fail(Code::kNotFinite, "{} holds NaN or inf at {}", name,
              place_in(tensor.shape, &bad - tensor.values.data()));
}

Status check_index(const char* name, const Tensor<int32_t>& tensor, size_t index, size_t count) {
  const int32_t value = tensor.values[index];
  if (value >= 0 && static_cast<size_t>(value) < count) return {};
  return fail(Code::kBadArgument, "{} holds {} at {}, outside the model's 0 to {}", name, value,
              place_in(tensor.shape, index), count - 1);
}

Status check_token(const Batch& batch, Token token) {
  const Network& network = *batch.space.network;
  const Config& config = network.config;
  const Inputs& inputs = batch.inputs;
  if (config.input == InputKind::kFeatures) {
    ENC8_TRY(check_finite(*network.kernels.rows, "src", inputs.src, {batch.features[token], config.width}));
    if (batch.pos.first)
      return check_finite(*network.kernels.rows, "pos", inputs.pos, {batch.pos[token], config.width});
  } else if (config.input == InputKind::kTokens) {
    ENC8_TRY(check_index("ids", inputs.ids, batch.flat_index(token), config.vocabulary));
    if (inputs.token_types.given()) {
      const size_t types = std::max<size_t>(config.token_types, 1);
      return check_index("token_types", inputs.token_types, batch.flat_index(token), types);
    }
  }
  return {};
}

// RoBERTa gives its padding id a position of its own, and counts the other tokens on from there.
void number_positions(const Batch& batch, uint32_t sample) {
  const int32_t padding_id = batch.space.network->input.padding_id;
  const auto reserved = static_cast<uint32_t>(padding_id);
  uint32_t last = reserved;
  for (Token token = {sample, 0}; token.index < batch.extent.tokens; ++token.index) {
    uint32_t& position = batch.state(token).position;
    if (padding_id < 0) {
      position = token.index;
    } else {
      position = batch.inputs.ids.values[batch.flat_index(token)] == padding_id ? reserved : ++last;
    }
  }
}

Status list_tokens(Batch& batch, bool skip_padded_rows) {
  const Workspace& space = batch.space;
  size_t rows = 0, keys = 0, blocks = 0;
  for (uint32_t sample = 0; sample < batch.extent.batch; ++sample) {
    const size_t first_key = keys;
    for (Token token = {sample, 0}; token.index < batch.extent.tokens; ++token.index) {
      TokenState& state = batch.state(token) = {.padding = batch.masks.is_padding(token)};
      if (state.padding && skip_padded_rows) continue;
      if (const Status status = check_token(batch, token); !status) {
        if (state.padding && status.code() == Code::kNotFinite) continue;
        return status;
      }
      state.computed = true;
      if (!state.padding) space.keys[keys++] = token;
      space.visible[rows] = static_cast<uint32_t>(keys - first_key);
      space.rows[rows++] = token;
    }
    space.samples[sample] = {first_key, keys - first_key, blocks};
    blocks += divide_up(keys - first_key, kBlockKeys);
    number_positions(batch, sample);
  }
  batch.rows = {space.rows, rows};
  batch.keys = {space.keys, keys};
  return {};
}

}  // namespace

Result<Batch> Batch::plan(const Workspace& space, const Inputs& inputs, const Extent& extent, float* stream,
                          bool skip_padded_rows) {
  const Config& config = space.network->config;
  if (extent.batch > space.limits.batch || extent.tokens > space.limits.tokens) {
    return fail(Code::kOverLimit,
                "the input has {} samples of {} tokens, and the session's limits are {} of {}", extent.batch,
                extent.tokens, space.limits.batch, space.limits.tokens);
  }
  const Result<Masks> masks = Masks::check(inputs, {extent.batch, config.heads, extent.tokens});
  ENC8_TRY(masks.status());

  const bool features = config.input == InputKind::kFeatures;
  const Layout layout = features ? inputs.layout : Layout::kBatchFirst;
  Batch batch = {space, inputs, extent, *masks, token_rows(stream, extent, config.width, layout)};
  if (features) {
    batch.features = token_rows(inputs.src.values.data(), extent, config.width, layout);
    if (inputs.pos.given()) {
      const Extent of_pos = {inputs.pos.shape == inputs.src.shape ? extent.batch : 1, extent.tokens};
      batch.pos = token_rows(inputs.pos.values.data(), of_pos, config.width, layout);
    }
  } else if (config.input != InputKind::kTokens) {
    ENC8_TRY(check_finite(*space.network->kernels.rows, "src", inputs.src, inputs.src.values));
  }
  ENC8_TRY(list_tokens(batch, skip_padded_rows));
  return batch;
}

}  // namespace enc8::detail
