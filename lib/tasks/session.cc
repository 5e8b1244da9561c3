// A run of an encoder: stem, stack, and then the head if one is asked for.

#include <algorithm>

#include "base/tensors.h"
#include "enc8/encoder.h"
#include "tasks/batch.h"
#include "tasks/workspace.h"

namespace enc8 {

using namespace detail;

namespace {

bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  const auto a_first = reinterpret_cast<uintptr_t>(a.data()), b_first = reinterpret_cast<uintptr_t>(b.data());
  return !a.empty() && !b.empty() && a_first < b_first + b.size() && b_first < a_first + a.size();
}

// `out` must hold exactly `shape`, and overlap no input, except that it may be `src` itself if that is
// allowed.
Status check_output(const Inputs& inputs, std::span<const float> out, const Shape& shape, bool may_be_src) {
  ENC8_TRY(check_count("out", Tensor<float>{out, shape}));
  const bool is_src = may_be_src && out.data() == inputs.src.values.data();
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

// Leaves the last hidden state of the `wanted` tokens in batch.sequence.
Status encode(Workspace& space, const Inputs& inputs, const Batch& batch, std::span<const Token> wanted) {
  const Network& network = *space.network;
  const Team& team = space.team;
  team.start_timing(space.profile);
  team.for_each_tile(batch.rows, batch.sequence, 0, [&](TokenTile tile, Worker& worker) {
    network.stem->embed(inputs, batch.extent, tile, batch.sequence.x, worker);
    worker.stopwatch.lap(Stage::kInput);
  });
  run_stack(inputs.layers ? network.stack.first(*inputs.layers) : network.stack, batch.sequence,
            {batch.rows, wanted}, batch.masks.for_attention(), space.keys, team);
  team.finish_timing(space.profile);
  return batch.check_overflows();
}

Status run_encoder(Workspace& space, const Inputs& inputs, std::span<float> out) {
  const Network& network = *space.network;
  const Result<Extent> extent = network.stem->check_shapes(inputs);
  ENC8_TRY(extent.status());
  ENC8_TRY(check_output(inputs, out, extent->shape(network.config.width), network.stem->may_overwrite_src()));
  const Result<Batch> batch = Batch::plan(space, inputs, *extent, out.data(), inputs.skip_padded_rows);
  ENC8_TRY(batch.status());
  ENC8_TRY(encode(space, inputs, *batch, batch->rows));
  batch->zero_unusable_padding();
  return {};
}

// The rows that the head reads, and so all that the last layer must compute.
Result<std::span<const Token>> list_wanted(Workspace& space, const Batch& batch, size_t prompt) {
  const Pooling& pooling = space.network->head->pooling;
  Token* end = space.picked;
  for (size_t sample = 0; sample < batch.extent.batch; ++sample) {
    const std::span<const Token> tokens = space.keys.list().of_sample(sample);
    if (tokens.empty()) {
      return fail(Code::kBadArgument, "sample {} is all padding by its mask, so it has no answer", sample);
    }
    if (pooling.picks_tokens()) end = std::ranges::copy(pooling.picked(tokens, prompt), end).out;
  }
  return end == space.picked ? batch.rows : std::span<const Token>(space.picked, end);
}

Status run_encoder_and_head(Workspace& space, const Inputs& inputs, std::span<float> out) {
  const Network& network = *space.network;
  const Head& head = *network.head;
  const Result<Extent> extent = network.stem->check_shapes(inputs);
  ENC8_TRY(extent.status());
  const size_t samples = extent->batch, rows = head.pools() ? 1 : extent->tokens;
  ENC8_TRY(check_output(
      inputs, out, head.pools() ? Shape{samples, head.outputs} : Shape{samples, rows, head.outputs}, false));
  const Result<Batch> batch = Batch::plan(space, inputs, *extent, space.hidden_states, true);
  ENC8_TRY(batch.status());
  const Result<std::span<const Token>> wanted = list_wanted(space, *batch, inputs.prompt_tokens);
  ENC8_TRY(wanted.status());
  ENC8_TRY(encode(space, inputs, *batch, *wanted));

  const size_t length = rows * head.outputs;
  if (!head.pools()) std::ranges::fill(out, 0.0f);
  head.apply(batch->sequence.x, space.keys.list(), samples, inputs.prompt_tokens,
             {out.data(), length, head.outputs}, space.team);
  for (size_t sample = 0; sample < samples; ++sample) {
    if (!network.kernels->rows->all_finite(&out[sample * length], length)) {
      return fail(Code::kNotFinite, "sample {} overflowed in the head", sample);
    }
  }
  return {};
}

}  // namespace

Status Session::run(const Inputs& inputs, std::span<float> out) {
  return workspace_->gate.enter([&] { return run_encoder(*workspace_, inputs, out); });
}

Status Session::embed(const Inputs& inputs, std::span<float> out) {
  if (config().head != HeadKind::kPooling) {
    return fail(Code::kUnsupported,
                "this model has no pooling head: convert a sentence-transformers folder, or pass --pooling");
  }
  return workspace_->gate.enter([&] { return run_encoder_and_head(*workspace_, inputs, out); });
}

Status Session::classify(const Inputs& inputs, std::span<float> out) {
  if (config().head != HeadKind::kClassifier) {
    return fail(Code::kUnsupported, "this model has no classification head for whole texts or images");
  }
  return workspace_->gate.enter([&] { return run_encoder_and_head(*workspace_, inputs, out); });
}

Status Session::classify_tokens(const Inputs& inputs, std::span<float> out) {
  if (config().head != HeadKind::kTokenClassifier && config().head != HeadKind::kQuestionAnswering) {
    return fail(Code::kUnsupported, "this model has no head that gives logits for each token");
  }
  return workspace_->gate.enter([&] { return run_encoder_and_head(*workspace_, inputs, out); });
}

const Config& Session::config() const { return workspace_->network->config; }

const Limits& Session::limits() const { return workspace_->limits; }

void Session::set_profile(Profile* profile) { workspace_->profile = profile; }

}  // namespace enc8
