#pragma once

#include "heads/boxes.h"
#include "nn/load.h"
#include "nn/load_resnet.h"
#include "tasks/network.h"

namespace enc8::detail {

// DETR, ready to run. Its weights are in an arena, or in the model's bytes.
struct DetectorNetwork {
  Config config;
  const KernelSet* kernels = nullptr;

  ResNet backbone;
  Embeddings column_positions, row_positions;  // if they are learned
  Stack encoder;
  Embeddings queries;
  Stack decoder;
  BoxHeads heads;
};

// The walk over a file that has a detector. Unless the loader loads, the result has only its settings and
// sizes.
DetectorNetwork load_detector(Loader& load, const schema::Model& file, BlockObserver* observer = nullptr);

}  // namespace enc8::detail
