// The public calls: they check their arguments, find memory, and hand over to the stack.

#include "enc8/encoder.h"

#include <algorithm>

#include "base/fail.h"
#include "encoder/arguments.h"
#include "encoder/heads.h"
#include "encoder/network.h"
#include "encoder/stack.h"
#include "encoder/workspace.h"

namespace enc8 {

using namespace detail;

namespace {

Result<KernelSet> choose_kernels(Isa isa) {
  if (!isa_supported(isa))
    return fail(Code::kUnsupported, "this CPU cannot run the {} kernels", isa_name(isa));
  return kernel_set(isa == Isa::kBest ? best_isa() : isa);
}

Result<Limits> complete_limits(const Config& config, Limits limits) {
  if (limits.tokens == 0) limits.tokens = config.max_tokens;
  if (limits.batch == 0 || limits.tokens == 0 || limits.threads == 0) {
    return fail(Code::kBadArgument, "the limits on batch, tokens and threads must each be at least 1");
  }
  if (limits.batch > Limits::kMaxBatch || limits.tokens > Limits::kMaxTokens ||
      limits.threads > Limits::kMaxThreads ||
      saturating_multiply(limits.batch, limits.tokens) > Limits::kMaxRows) {
    return fail(Code::kOverLimit,
                "a session takes at most {} samples, {} tokens each, {} tokens in all, and {} threads",
                Limits::kMaxBatch, Limits::kMaxTokens, Limits::kMaxRows, Limits::kMaxThreads);
  }
  if (config.max_tokens != 0 && limits.tokens > config.max_tokens) {
    return fail(Code::kOverLimit, "the limit is {} tokens, and the model has positions for {}", limits.tokens,
                config.max_tokens);
  }
  return limits;
}

Result<size_t> counted(const Allotter& counter) {
  if (counter.bytes_needed() > PTRDIFF_MAX)
    return fail(Code::kOverLimit, "that needs more memory than can be addressed");
  return counter.bytes_needed();
}

Result<size_t> weights_bytes(const Model& model, const KernelSet& kernels, bool skip_zeros) {
  Allotter counter;
  lay_out_network(model, kernels, skip_zeros, counter);
  return counted(counter);
}

Result<size_t> scratch_bytes(const Config& config, const KernelSet& kernels, const Limits& requested) {
  const Result<Limits> limits = complete_limits(config, requested);
  ENC8_TRY(limits.status());
  Allotter counter;
  lay_out_workspace(config, kernels, *limits, counter);
  return counted(counter);
}

Result<Allotter> claim(Arena& arena, const Result<size_t>& bytes, const char* purpose) {
  ENC8_TRY(bytes.status());
  const Result<std::span<std::byte>> buffer = arena.take(*bytes, purpose);
  ENC8_TRY(buffer.status());
  return Allotter(*buffer);
}

Shape hidden_shape(const Config& config, const Inputs& inputs, const Extent& extent) {
  return config.input == InputKind::kFeatures ? inputs.src.shape
                                              : Shape{extent.batch, extent.tokens, config.width};
}

Status run_with_head(const Workspace& space, const Inputs& inputs, std::span<float> out, size_t outputs) {
  const Result<Extent> extent = check_inputs(space.network->config, inputs);
  ENC8_TRY(extent.status());
  ENC8_TRY(check_output(inputs, out, {extent->batch, outputs}, false));
  const Result<Batch> batch = Batch::plan(space, inputs, *extent, space.hidden_states, true);
  ENC8_TRY(batch.status());
  ENC8_TRY(run_stack(*batch));
  return apply_head(*batch, {out.data(), outputs});
}

}  // namespace

Result<size_t> Encoder::bytes_needed(const Model& model, const Options& options) {
  const Result<KernelSet> kernels = choose_kernels(options.isa);
  ENC8_TRY(kernels.status());
  return weights_bytes(model, *kernels, options.skip_zeros);
}

Result<Encoder> Encoder::prepare(const Model& model, Arena& arena, const Options& options) {
  Result<Allotter> memory = claim(arena, bytes_needed(model, options), "the weights");
  ENC8_TRY(memory.status());
  return Encoder(lay_out_network(model, *choose_kernels(options.isa), options.skip_zeros, *memory));
}

const Config& Encoder::config() const { return network_->config; }

Isa Encoder::isa() const { return network_->kernels.isa; }

Result<Shape> Encoder::output_shape(const Inputs& inputs) const {
  const Result<Extent> extent = check_inputs(config(), inputs);
  ENC8_TRY(extent.status());
  return hidden_shape(config(), inputs, *extent);
}

void Encoder::logits_to_scores(std::span<float> logits) const {
  detail::logits_to_scores(network_->head.scoring, logits);
}

Result<size_t> Session::bytes_needed(const Model& model, const Limits& limits, const Options& options) {
  const Result<KernelSet> kernels = choose_kernels(options.isa);
  ENC8_TRY(kernels.status());
  return scratch_bytes(model.config(), *kernels, limits);
}

Result<Session> Session::create(const Encoder& encoder, const Limits& limits, Arena& arena,
                                Executor executor) {
  const Network& network = *encoder.network_;
  if (limits.threads > 1 && !executor.run) {
    return fail(Code::kBadArgument, "{} threads need an executor: a ThreadPool's, or your own",
                limits.threads);
  }
  Result<Allotter> memory =
      claim(arena, scratch_bytes(network.config, network.kernels, limits), "the session");
  ENC8_TRY(memory.status());
  Workspace* space =
      lay_out_workspace(network.config, network.kernels, *complete_limits(network.config, limits), *memory);
  space->network = &network;
  space->executor = executor;
  return Session(space);
}

Status Session::run(const Inputs& inputs, std::span<float> out) {
  const Config& config = workspace_->network->config;
  const Result<Extent> extent = check_inputs(config, inputs);
  ENC8_TRY(extent.status());
  ENC8_TRY(
      check_output(inputs, out, hidden_shape(config, inputs, *extent), config.input == InputKind::kFeatures));
  const Result<Batch> batch = Batch::plan(*workspace_, inputs, *extent, out.data(), inputs.skip_padded_rows);
  ENC8_TRY(batch.status());
  return run_stack(*batch);
}

Status Session::embed(const Inputs& inputs, std::span<float> out) {
  const Config& config = workspace_->network->config;
  if (config.head != HeadKind::kPooling) {
    return fail(Code::kUnsupported,
                "this model has no pooling head: convert a sentence-transformers folder, or pass --pooling");
  }
  return run_with_head(*workspace_, inputs, out, config.width);
}

Status Session::classify(const Inputs& inputs, std::span<float> out) {
  const Config& config = workspace_->network->config;
  if (config.head != HeadKind::kClassifier)
    return fail(Code::kUnsupported, "this model has no classification head for whole texts or images");
  return run_with_head(*workspace_, inputs, out, config.labels);
}

const Config& Session::config() const { return workspace_->network->config; }

const Limits& Session::limits() const { return workspace_->limits; }

void Session::set_profile(Profile* profile) { workspace_->profile = profile; }

Result<ArenaSizes> portable_arena_sizes(const Model& model, const Limits& limits, bool skip_zeros) {
  ArenaSizes sizes;
  for (const Isa isa : kAllIsas) {
    const Result<size_t> weights = weights_bytes(model, kernel_set(isa), skip_zeros);
    const Result<size_t> scratch = scratch_bytes(model.config(), kernel_set(isa), limits);
    ENC8_TRY(weights.status());
    ENC8_TRY(scratch.status());
    sizes = {std::max(sizes.weights, *weights), std::max(sizes.scratch, *scratch)};
  }
  return sizes;
}

}  // namespace enc8
