// From a model to a session: the size queries, and the calls that fill an arena. Runs are in session.cc.

#include "enc8/encoder.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "platform/float_mode.h"
#include "tasks/arenas.h"
#include "tasks/network.h"
#include "tasks/workspace.h"

namespace enc8 {

using namespace detail;

namespace {

const Network* plan_network(Loader& load, const Model& model) {
  return load.memory().object(load_network(load, root(model)));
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
  return weights_bytes(plan_network, {}, model, **kernels, options);
}

Result<Encoder> Encoder::prepare(const Model& model, Arena& arena, const Options& options) {
  const Result<const Network*> network = prepare_weights(plan_network, model, arena, options);
  ENC8_TRY(network.status());
  return Encoder(*network);
}

const Config& Encoder::config() const { return network_->config; }

Isa Encoder::isa() const { return network_->kernels->isa; }

Result<Shape> Encoder::output_shape(const Inputs& inputs) const {
  const Result<Extent> extent = network_->stem->check_shapes(inputs);
  ENC8_TRY(extent.status());
  return extent->shape(config().width);
}

void Encoder::logits_to_scores(std::span<float> logits) const {
  const HeadKind head = config().head;
  if ((head != HeadKind::kClassifier && head != HeadKind::kTokenClassifier) || logits.empty()) return;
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
  ENC8_TRY(check_executor(limits.threads, executor));
  Result<MemoryPlan> memory = take_counted(arena, scratch_bytes({}, network, limits), "the session");
  ENC8_TRY(memory.status());
  return Session(plan_workspace(*memory, network, *complete_limits(network.config, limits), executor));
}

Result<ArenaSizes> portable_arena_sizes(const Model& model, const Limits& limits, bool skip_zeros,
                                        bool in_place) {
  return portable_sizes(plan_network, model, {.skip_zeros = skip_zeros, .in_place = in_place},
                        [&](const MemoryPlan& counter, const KernelSet& kernels) {
                          return scratch_bytes(counter, describe_network(model, kernels), limits);
                        });
}

}  // namespace enc8
