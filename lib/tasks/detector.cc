// From a model to a detector's session: the size queries, and the calls that fill an arena.

#include "enc8/detector.h"

#include "tasks/arenas.h"
#include "tasks/detector_workspace.h"

namespace enc8 {

using namespace detail;

namespace {

Status require_detector(const Model& model) {
  if (model.config().head == HeadKind::kDetector) return {};
  return fail(Code::kUnsupported,
              "this model is not a detector: convert a DETR checkpoint that has its backbone, without "
              "--encoder-only. One of the original may need --dc5 or --no-dc5");
}

const DetectorNetwork* plan_network(Loader& load, const Model& model) {
  return load.memory().object(load_detector(load, root(model)));
}

Result<size_t> scratch_bytes(MemoryPlan counter, const Model& model, const KernelSet& kernels,
                             const DetectorLimits& limits) {
  ENC8_TRY(check_limits(model.config(), limits));
  PhotoNeeds needs(kernels, largest_photo(model.config(), limits));
  MemoryPlan weights;
  Loader count(kernels, {}, weights);
  const DetectorNetwork network = load_detector(count, root(model), &needs);
  plan_workspace(counter, network, needs, limits, {});
  return counted_bytes(counter);
}

}  // namespace

Result<size_t> Detector::bytes_needed(const Model& model, const Options& options) {
  ENC8_TRY(require_detector(model));
  const Result<const KernelSet*> kernels = select_kernels(options.isa);
  ENC8_TRY(kernels.status());
  return weights_bytes(plan_network, {}, model, **kernels, options);
}

Result<Detector> Detector::prepare(const Model& model, Arena& arena, const Options& options) {
  ENC8_TRY(require_detector(model));
  const Result<const DetectorNetwork*> network = prepare_weights(plan_network, model, arena, options);
  ENC8_TRY(network.status());
  return Detector(*network);
}

const Config& Detector::config() const { return network_->config; }

Isa Detector::isa() const { return network_->kernels->isa; }

Result<size_t> DetectorSession::bytes_needed(const Model& model, const DetectorLimits& limits,
                                             const Options& options) {
  ENC8_TRY(require_detector(model));
  const Result<const KernelSet*> kernels = select_kernels(options.isa);
  ENC8_TRY(kernels.status());
  return scratch_bytes({}, model, **kernels, limits);
}

Result<DetectorSession> DetectorSession::create(const Detector& detector, const DetectorLimits& limits,
                                                Arena& arena, Executor executor) {
  const DetectorNetwork& network = *detector.network_;
  ENC8_TRY(check_limits(network.config, limits));
  ENC8_TRY(check_executor(limits.threads, executor));
  PhotoNeeds needs(*network.kernels, largest_photo(network.config, limits));
  for (const ResidualBlock& block : network.backbone.blocks) needs.add(block);

  MemoryPlan counter;
  plan_workspace(counter, network, needs, limits, {});
  Result<MemoryPlan> memory = take_counted(arena, counted_bytes(counter), "the session");
  ENC8_TRY(memory.status());
  return DetectorSession(plan_workspace(*memory, network, needs, limits, executor));
}

Result<ArenaSizes> portable_detector_sizes(const Model& model, const DetectorLimits& limits,
                                           const Options& options) {
  ENC8_TRY(require_detector(model));
  return portable_sizes(plan_network, model, options,
                        [&](const MemoryPlan& counter, const KernelSet& kernels) {
                          return scratch_bytes(counter, model, kernels, limits);
                        });
}

}  // namespace enc8
