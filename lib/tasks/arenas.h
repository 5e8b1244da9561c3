#pragma once

// How every task sizes and fills its arenas.

#include <algorithm>
#include <cstddef>

#include "base/fail.h"
#include "enc8/encoder.h"
#include "format/loader.h"

namespace enc8::detail {

// A task's walk over a model. It returns the task's network, in the loader's memory, or null if that only
// counts.
template <class Network>
using Walk = const Network* (*)(Loader& load, const Model& model);

Result<size_t> counted_bytes(const MemoryPlan& counter);

// A plan that places in `bytes` of the arena. `purpose` names them in an error.
Result<MemoryPlan> take_counted(Arena& arena, const Result<size_t>& bytes, const char* purpose);

Status check_alignment(const Loader& counted);
Status check_executor(size_t threads, const Executor& executor);

template <class Network>
Result<size_t> weights_bytes(Walk<Network> walk, MemoryPlan counter, const Model& model,
                             const KernelSet& kernels, const Options& options) {
  Loader count(kernels, options, counter);
  walk(count, model);
  return counted_bytes(counter);
}

template <class Network>
Result<const Network*> prepare_weights(Walk<Network> walk, const Model& model, Arena& arena,
                                       const Options& options) {
  const Result<const KernelSet*> kernels = select_kernels(options.isa);
  ENC8_TRY(kernels.status());
  MemoryPlan counter;
  Loader count(**kernels, options, counter);
  walk(count, model);
  ENC8_TRY(check_alignment(count));

  Result<MemoryPlan> memory = take_counted(arena, counted_bytes(counter), "the weights");
  ENC8_TRY(memory.status());
  Loader load(**kernels, options, *memory);
  return walk(load, model);
}

// The largest sizes over every ISA and word size. A session's is scratch_bytes(counter, kernels).
template <class Network, class ScratchBytes>
Result<ArenaSizes> portable_sizes(Walk<Network> walk, const Model& model, const Options& options,
                                  const ScratchBytes& scratch_bytes) {
  const MemoryPlan counter = MemoryPlan::for_any_word_size();
  ArenaSizes sizes;
  for (const KernelSet& kernels : all_kernel_sets()) {
    if (!kernels.gemm) continue;
    const Result<size_t> weights = weights_bytes(walk, counter, model, kernels, options);
    const Result<size_t> scratch = scratch_bytes(counter, kernels);
    ENC8_TRY(weights.status());
    ENC8_TRY(scratch.status());
    sizes = {std::max(sizes.weights, *weights), std::max(sizes.scratch, *scratch)};
  }
  return sizes;
}

}  // namespace enc8::detail
