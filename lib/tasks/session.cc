// A run of an encoder: stem, stack, and then the head if one is asked for.

#include <cmath>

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

Result<std::span<const Token>> list_first_tokens(Workspace& space, size_t samples) {
  for (size_t sample = 0; sample < samples; ++sample) {
    const std::span<const Token> tokens = space.keys.list().of_sample(sample);
    if (tokens.empty()) {
      return fail(Code::kBadArgument, "sample {} is all padding by its mask, so it has no answer", sample);
    }
    space.first_tokens[sample] = tokens.front();
  }
  return std::span<const Token>(space.first_tokens, samples);
}

Status run_encoder_and_head(Workspace& space, const Inputs& inputs, std::span<float> out) {
  const Network& network = *space.network;
  const Head& head = *network.head;
  const Result<Extent> extent = network.stem->check_shapes(inputs);
  ENC8_TRY(extent.status());
  ENC8_TRY(check_output(inputs, out, {extent->batch, head.outputs()}, false));
  const Result<Batch> batch = Batch::plan(space, inputs, *extent, space.hidden_states, true);
  ENC8_TRY(batch.status());
  const Result<std::span<const Token>> first_tokens = list_first_tokens(space, extent->batch);
  ENC8_TRY(first_tokens.status());
  ENC8_TRY(encode(space, inputs, *batch, head.reads_first_token_only() ? *first_tokens : batch->rows));

  const Rows<float> answers = {out.data(), head.outputs()};
  head.apply(batch->sequence.x, space.keys.list(), extent->batch, answers, space.team.leader());
  for (size_t sample = 0; sample < extent->batch; ++sample) {
    if (!std::isfinite(network.kernels->rows->magnitude(answers[sample], head.outputs()))) {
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

const Config& Session::config() const { return workspace_->network->config; }

const Limits& Session::limits() const { return workspace_->limits; }

void Session::set_profile(Profile* profile) { workspace_->profile = profile; }

}  // namespace enc8
