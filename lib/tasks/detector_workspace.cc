#include "tasks/detector_workspace.h"

#include <algorithm>

#include "base/fail.h"

namespace enc8::detail {
namespace {

// At most this many pixels after resizing, so that every count of pixels or tokens fits 32 bits with room to
// spare.
constexpr uint64_t kMaxPixels = uint64_t{1} << 25;

}  // namespace

SingleSequence::SingleSequence(MemoryPlan& memory, const LayerSizes& sizes, size_t count)
    : tokens(count),
      x{memory.array<float>(sizes.width, count), sizes.width},
      pos{memory.array<float>(sizes.width, count), sizes.width},
      sequence{sizes.width, token_rows(x.first, {1, count}, sizes.width),
               token_rows(pos.first, {1, count}, sizes.width),
               token_rows(memory.objects(count, [](size_t) { return kNoStep; }).data(), {1, count}, 1)},
      keys(memory, sizes.attention, 1, count) {}

void SingleSequence::list_tokens(KeyStore& store) const {
  store.list().start_sample(0);
  for (uint32_t i = 0; i < tokens; ++i) store.list().add({0, i});
}

bool SingleSequence::overflowed() const {
  return std::any_of(sequence.overflows.first, sequence.overflows.first + tokens,
                     [](Step step) { return step != kNoStep; });
}

TransformerMemory::TransformerMemory(MemoryPlan& memory, const DetectorNetwork& network, GridSize grid)
    : cells(memory, network.encoder.sizes, grid.cells()),
      queries(memory, network.decoder.sizes, network.config.queries),
      memory_keys(memory, network.decoder.sizes.attention, 1, grid.cells()) {}

void PhotoNeeds::add(const ResidualBlock& block) {
  maps_.add(block);
  MemoryPlan counter;
  plan_block_scratch({counter, kernels_, 0}, block);
  block_scratch_bytes_ = std::max(block_scratch_bytes_, counter.bytes_needed());
}

size_t PhotoNeeds::region_bytes(const DetectorNetwork& network, MemoryPlan counter) const {
  static_cast<void>(TransformerMemory(counter, network, grid()));
  return std::max(maps_.peak_bytes(), saturating_add(maps_.output_bytes(), counter.bytes_needed()));
}

size_t PhotoNeeds::worker_bytes(const DetectorNetwork& network, size_t tile_rows) const {
  MemoryPlan counter;
  const ScratchPlan plan = {counter, kernels_, tile_rows};
  counter.overlay([&] { static_cast<void>(ResizeScratch(plan)); },
                  [&] { plan_stem_scratch(plan, network.backbone.stem); },
                  [&] { plan_projection_scratch(plan, network.backbone.projection); },
                  [&] { static_cast<void>(LayerScratch(plan, network.encoder.sizes)); },
                  [&] { static_cast<void>(LayerScratch(plan, network.decoder.sizes)); },
                  [&] { BoxHeads::plan_scratch(plan, network.config.width); });
  return std::max(block_scratch_bytes_, counter.bytes_needed());
}

Status check_limits(const Config& config, const DetectorLimits& limits) {
  if (limits.threads == 0 || (limits.width == 0) != (limits.height == 0)) {
    return fail(Code::kBadArgument,
                "the limits need at least 1 thread, and both a width and a height or neither");
  }
  if (limits.threads > Limits::kMaxThreads || limits.size > DetectorLimits::kMaxSize ||
      std::max(limits.width, limits.height) > Image::kMaxSide) {
    return fail(Code::kOverLimit,
                "a detector takes at most {} threads, a size of {}, and photos of {} a side",
                Limits::kMaxThreads, DetectorLimits::kMaxSize, Image::kMaxSide);
  }
  const PhotoSides sides(config, limits.size);
  if (sides.longest > Image::kMaxSide / 2 || uint64_t{sides.shortest} * sides.longest > kMaxPixels) {
    return fail(Code::kOverLimit,
                "at that size a photo may be {} x {}, and a detector takes at most {} pixels", sides.longest,
                sides.shortest, kMaxPixels);
  }
  return {};
}

GridSize largest_photo(const Config& config, const DetectorLimits& limits) {
  const PhotoSides sides(config, limits.size);
  const auto [shorter, longer] = std::minmax(limits.width, limits.height);
  const size_t longest =
      shorter == 0 ? sides.longest : std::min(sides.longest, divide_up(sides.shortest * longer, shorter));
  return {std::min(sides.shortest, longest), longest};
}

DetectorWorkspace* plan_workspace(MemoryPlan& memory, const DetectorNetwork& network, const PhotoNeeds& needs,
                                  const DetectorLimits& limits, Executor executor) {
  const Config& config = network.config;
  const size_t tile_rows = choose_tile_rows(network.encoder.sizes, TokenTile::kMaxSize);
  const size_t region_bytes = needs.region_bytes(network, memory.counter());
  const auto plan = [&](size_t) {
    auto* region = memory.array<std::byte>(region_bytes);
    return DetectorWorkspace{
        .network = &network,
        .sides = {config, limits.size},
        .team = {memory, *network.kernels, limits.threads, tile_rows, needs.worker_bytes(network, tile_rows),
                 executor},
        .region = {region, region ? region_bytes : 0},
        .logits = {memory.array<float>(config.labels + 1, config.queries), config.labels + 1},
        .boxes = {memory.array<float>(BoxHeads::kBoxValues, config.queries), BoxHeads::kBoxValues},
        .detections = memory.objects(config.queries, [](size_t) { return Detection{}; })};
  };
  return memory.objects(1, plan).data();
}

}  // namespace enc8::detail
