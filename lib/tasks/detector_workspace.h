#pragma once

// A detector session's memory. Its bulk is one region that is laid out anew for each photo: first for the
// backbone's maps, and then, beside the last of them, for the Transformer.

#include <cstddef>
#include <span>

#include "enc8/detector.h"
#include "image/resize.h"
#include "nn/key_store.h"
#include "nn/team.h"
#include "platform/session_gate.h"
#include "tasks/detector_network.h"

namespace enc8::detail {

// One unpadded sample on its way through a stack.
struct SingleSequence {
  SingleSequence(MemoryPlan& memory, const LayerSizes& sizes, size_t count);

  // Lists every token in `store`.
  void list_tokens(KeyStore& store) const;

  bool overflowed() const;

  size_t tokens;
  Rows<float> x, pos;
  Sequence sequence;
  KeyStore keys;
};

struct TransformerMemory {
  TransformerMemory(MemoryPlan& memory, const DetectorNetwork& network, GridSize grid);

  SingleSequence cells;
  SingleSequence queries;
  KeyStore memory_keys;  // the cells, as the decoder's heads see them
};

// What a photo of one size, after resizing, needs of a session. It is told of each of the backbone's blocks.
class PhotoNeeds final : public BlockObserver {
 public:
  PhotoNeeds(const KernelSet& kernels, GridSize photo) : kernels_(kernels), maps_(photo) {}

  void add(const ResidualBlock& block) override;

  GridSize grid() const { return maps_.output_size(); }
  size_t region_bytes(const DetectorNetwork& network, MemoryPlan counter = {}) const;
  size_t worker_bytes(const DetectorNetwork& network, size_t tile_rows) const;

 private:
  const KernelSet& kernels_;
  ResNetMemory maps_;
  size_t block_scratch_bytes_ = 0;
};

struct DetectorWorkspace {
  const DetectorNetwork* network;
  PhotoSides sides;
  Team team;
  std::span<std::byte> region;
  Rows<float> logits, boxes;  // a row for each query
  std::span<Detection> detections;
  Profile* profile = nullptr;
  SessionGate gate = {};
};

// The Resizer of a worker.
struct ResizeScratch : Resizer {
  explicit ResizeScratch(const ScratchPlan& plan) : Resizer(plan.memory, Image::kMaxSide) {}
};

Status check_limits(const Config& config, const DetectorLimits& limits);

// For checked limits: a resized size that needs as much memory as any photo within them.
GridSize largest_photo(const Config& config, const DetectorLimits& limits);

// `needs` are those of largest_photo(). Returns null if `memory` only counts.
DetectorWorkspace* plan_workspace(MemoryPlan& memory, const DetectorNetwork& network, const PhotoNeeds& needs,
                                  const DetectorLimits& limits, Executor executor);

}  // namespace enc8::detail
