#pragma once

#include "enc8/model.h"
#include "format/loader.h"
#include "heads/head.h"
#include "nn/stack.h"
#include "stems/stem.h"

namespace enc8::detail {

// An encoder, ready to run: stem, stack and head. Its weights are in an arena, or in the model's bytes.
struct Network {
  Config config;
  const KernelSet* kernels = nullptr;

  const StemType* stem_type = nullptr;
  const Stem* stem = nullptr;
  Stack stack;
  std::optional<Head> head;
};

// The walk over a whole file. Unless the loader loads, the result has only its settings, sizes and types.
Network load_network(Loader& load, const schema::Model& file);

// That much of a model, without reading its weights.
Network describe_network(const Model& model, const KernelSet& kernels);

}  // namespace enc8::detail
