// From a model to a session: the size queries, and the calls that fill an arena. Runs are in session.cc.

#include "enc8/encoder.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "platform/float_mode.h"
#include "tasks/network.h"
#include "tasks/workspace.h"

namespace enc8 {

using namespace detail;

namespace {

Result<size_t> counted_bytes(const MemoryPlan& counter) {
  if (counter.bytes_needed() <= PTRDIFF_MAX) return counter.bytes_needed();
  return fail(Code::kOverLimit, "that needs more memory than can be addressed");
}

Result<MemoryPlan> take_counted(Arena& arena, const Result<size_t>& bytes, const char* purpose) {
  ENC8_TRY(bytes.status());
  const Result<std::span<std::byte>> buffer = arena.take(*bytes, purpose);
  ENC8_TRY(buffer.status());
  return MemoryPlan(*buffer);
}

// Null unless the loader loads.
const Network* plan_network(Loader& load, const Model& model) {
  return load.memory().object(load_network(load, root(model)));
}

Result<size_t> weights_bytes(MemoryPlan counter, const Model& model, const KernelSet& kernels,
                             const Options& options) {
  Loader count(kernels, options, counter);
  plan_network(count, model);
  return counted_bytes(counter);
}

Result<size_t> scratch_bytes(MemoryPlan counter, const Network& network, const Limits& requested) {
  const Result<Limits> limits = complete_limits(network.config, requested);
  ENC8_TRY(limits.status());
  plan_workspace(counter, network, *limits, {});
  return counted_bytes(counter);
}

}  // namespace

Result<size_t> Encoder::bytes_needed(const Model& model, const Options& options) {
  const Result<const KernelSet*> kernels = select_kernels(options.isa);
  ENC8_TRY(kernels.status());
  return weights_bytes({}, model, **kernels, options);
}

Result<Encoder> Encoder::prepare(const Model& model, Arena& arena, const Options& options) {
  const Result<const KernelSet*> kernels = select_kernels(options.isa);
  ENC8_TRY(kernels.status());
  MemoryPlan counter;
  Loader count(**kernels, options, counter);
  plan_network(count, model);
  if (!count.aligned()) {
    return fail(Code::kBadArgument,
                "to run in place, the model's bytes must be aligned to {} bytes, as those from mmap or "
                "`enc8 convert --header` are; or leave in_place off",
                Model::kInPlaceAlignment);
  }

  Result<MemoryPlan> memory = take_counted(arena, counted_bytes(counter), "the weights");
  ENC8_TRY(memory.status());
  Loader load(**kernels, options, *memory);
  return Encoder(plan_network(load, model));
}

const Config& Encoder::config() const { return network_->config; }

Isa Encoder::isa() const { return network_->kernels->isa; }

Result<Shape> Encoder::output_shape(const Inputs& inputs) const {
  const Result<Extent> extent = network_->stem->check_shapes(inputs);
  ENC8_TRY(extent.status());
  return extent->shape(config().width);
}

void Encoder::logits_to_scores(std::span<float> logits) const {
  if (config().head != HeadKind::kClassifier || logits.empty()) return;
  const DefaultFloatMode float_mode;
  if (config().scoring == Scoring::kSigmoid) {
    for (float& logit : logits) logit = 1 / (1 + std::exp(-logit));
  } else if (config().scoring == Scoring::kSoftmax) {
    const float top = std::ranges::max(logits);
    float total = 0;
    for (float& logit : logits) total += logit = std::exp(logit - top);
    for (float& logit : logits) logit /= total;
  }
}

Result<size_t> Session::bytes_needed(const Model& model, const Limits& limits, const Options& options) {
  const Result<const KernelSet*> kernels = select_kernels(options.isa);
  ENC8_TRY(kernels.status());
  return scratch_bytes({}, describe_network(model, **kernels), limits);
}

Result<Session> Session::create(const Encoder& encoder, const Limits& limits, Arena& arena,
                                Executor executor) {
  const Network& network = *encoder.network_;
  if (limits.threads > 1 && !executor.run) {
    return fail(Code::kBadArgument, "{} threads need an executor: a ThreadPool's, or your own",
                limits.threads);
  }
  Result<MemoryPlan> memory = take_counted(arena, scratch_bytes({}, network, limits), "the session");
  ENC8_TRY(memory.status());
  return Session(plan_workspace(*memory, network, *complete_limits(network.config, limits), executor));
}

Result<ArenaSizes> portable_arena_sizes(const Model& model, const Limits& limits, bool skip_zeros,
                                        bool in_place) {
  const MemoryPlan counter = MemoryPlan::for_any_word_size();
  ArenaSizes sizes;
  for (const KernelSet& kernels : all_kernel_sets()) {
    if (!kernels.gemm) continue;
    const Result<size_t> weights =
        weights_bytes(counter, model, kernels, {kernels.isa, skip_zeros, in_place});
    const Result<size_t> scratch = scratch_bytes(counter, describe_network(model, kernels), limits);
    ENC8_TRY(weights.status());
    ENC8_TRY(scratch.status());
    sizes = {std::max(sizes.weights, *weights), std::max(sizes.scratch, *scratch)};
  }
  return sizes;
}

}  // namespace enc8
