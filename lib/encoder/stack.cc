// A layer is two passes, so two barriers. The first stores every key and value. In the second, each block of
// rows goes through the rest of the layer while it is in cache, and updates the residual stream in place.

#include "encoder/stack.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "encoder/stages.h"

namespace enc8::detail {
namespace {

const Layer& layer_of(const Block& block) { return block.network.layers[block.step - 1]; }

void first_pass(const Block& block) { store_keys(block, layer_of(block)); }

void second_pass(const Block& block) {
  attend(block, layer_of(block));
  feed_forward(block, layer_of(block));
}

void conclude(const Block& block) {
  const bool final_norm = block.config.final_norm && !block.batch.inputs.layers;
  for (size_t i = 0; i < block.size(); ++i) {
    if (final_norm) block.normalize(i, nullptr, block.network.final_norm, block.x(i));
    block.expect_finite(i, std::isfinite(block.rows.magnitude(block.x(i), block.config.width)));
  }
  block.worker.stopwatch.lap(Stage::kNorm);
}

// Padding that was skipped or overflowed becomes zero. Any other overflow is an error, and the earliest is
// named.
Status settle(const Batch& batch) {
  const bool for_head = batch.stream.first == batch.space.hidden_states;  // which never reads padding
  Token culprit;
  uint16_t earliest = TokenState::kSound;
  for (Token token; token.sample < batch.extent.batch; ++token.sample) {
    for (token.index = 0; token.index < batch.extent.tokens; ++token.index) {
      const TokenState& state = batch.state(token);
      if (state.padding && (!state.computed || state.overflow != TokenState::kSound)) {
        if (!for_head) std::fill_n(batch.stream[token], batch.space.network->config.width, 0.0f);
      } else if (state.overflow < earliest) {
        earliest = state.overflow;
        culprit = token;
      }
    }
  }
  if (earliest == TokenState::kSound) return {};
  if (earliest == 0) {
    return fail(Code::kNotFinite, "token {} of sample {} overflowed in the input stage", culprit.index,
                culprit.sample);
  }
  return fail(Code::kNotFinite, "token {} of sample {} overflowed in layer {}", culprit.index, culprit.sample,
              earliest - 1);
}

}  // namespace

Status run_stack(const Batch& batch) {
  const Workspace& space = batch.space;
  const std::span<Worker> workers(space.workers, space.limits.threads);
  for (Worker& worker : workers) worker.stopwatch.reset(space.profile != nullptr);

  const size_t layers = batch.inputs.layers.value_or(space.network->config.layers);
  for_each_block(batch, batch.rows, 0, embed_inputs);
  for (size_t step = 1; step <= layers; ++step) {
    for_each_block(batch, batch.keys, step, first_pass);
    for_each_block(batch, batch.rows, step, second_pass);
  }
  for_each_block(batch, batch.rows, layers, conclude);

  if (space.profile) {
    for (const Worker& worker : workers) worker.stopwatch.add_to(*space.profile);
  }
  return settle(batch);
}

}  // namespace enc8::detail
