#include "tasks/batch.h"

#include <algorithm>

#include "base/fail.h"

namespace enc8::detail {
namespace {

// Padding that is left out of the rows counts as having overflowed at the start.
Status list_tokens(Batch& batch, Workspace& space, const Inputs& inputs, bool skip_padded_rows) {
  const Network& network = *space.network;
  const bool all_pass = network.stem->all_tokens_pass(inputs, space.team);
  size_t rows = 0;
  for (uint32_t sample = 0; sample < batch.extent.batch; ++sample) {
    space.keys.list().start_sample(sample);
    for (Token token = {sample, 0}; token.index < batch.extent.tokens; ++token.index) {
      const bool padding = batch.masks.is_padding(token);
      *batch.sequence.overflows[token] = 0;
      if (padding && skip_padded_rows) continue;
      if (!all_pass) {
        const Status status = network.stem->check_token(inputs, batch.extent, token, *network.kernels->rows);
        if (padding && status.code() == Code::kNotFinite) continue;
        ENC8_TRY(status);
      }

      *batch.sequence.overflows[token] = kNoStep;
      space.rows[rows++] = token;
      if (!padding) space.keys.list().add(token);
    }
  }
  batch.rows = {space.rows, rows};
  return {};
}

}  // namespace

Result<Batch> Batch::plan(Workspace& space, const Inputs& inputs, const Extent& extent, float* hidden_states,
                          bool skip_padded_rows) {
  const Network& network = *space.network;
  const Config& config = network.config;
  if (inputs.layers > config.layers) {
    return fail(Code::kBadArgument, "cannot stop after {} layers: the model has {}", *inputs.layers,
                config.layers);
  }
  if (extent.batch > space.limits.batch || extent.tokens > space.limits.tokens) {
    return fail(Code::kOverLimit,
                "the input has {} samples of {} tokens, and the session's limits are {} of {}", extent.batch,
                extent.tokens, space.limits.batch, space.limits.tokens);
  }
  const Result<InputMasks> masks = InputMasks::check(inputs, extent, config.heads);
  ENC8_TRY(masks.status());
  ENC8_TRY(network.stem->check_values(inputs, *network.kernels->rows));

  const Sequence sequence = {.width = config.width,
                             .x = token_rows(hidden_states, extent, config.width),
                             .pos = network.stem->layer_positions(inputs, extent),
                             .overflows = token_rows(space.overflows, {extent.batch, extent.tokens}, 1)};
  Batch batch = {extent, *masks, sequence};
  ENC8_TRY(list_tokens(batch, space, inputs, skip_padded_rows));
  return batch;
}

Status Batch::check_overflows() const {
  Token culprit;
  Step earliest = kNoStep;
  for (const Token token : rows) {
    if (*sequence.overflows[token] < earliest && !masks.is_padding(token)) {
      earliest = *sequence.overflows[token];
      culprit = token;
    }
  }
  if (earliest == kNoStep) return {};
  if (earliest == 0) {
    return fail(Code::kNotFinite, "token {} of sample {} overflowed in the input stage", culprit.index,
                culprit.sample);
  }
  return fail(Code::kNotFinite, "token {} of sample {} overflowed in layer {}", culprit.index, culprit.sample,
              earliest - 1);
}

void Batch::zero_unusable_padding() const {
  for (Token token; token.sample < extent.batch; ++token.sample) {
    for (token.index = 0; token.index < extent.tokens; ++token.index) {
      const bool unusable = *sequence.overflows[token] != kNoStep && masks.is_padding(token);
      if (unusable) std::fill_n(sequence.x[token], sequence.width, 0.0f);
    }
  }
}

}  // namespace enc8::detail
