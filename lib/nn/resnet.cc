#include "nn/resnet.h"

#include <algorithm>
#include <utility>

namespace enc8::detail {
namespace {

struct ProjectionScratch {
  ProjectionScratch(const ScratchPlan& plan, const ConvolutionShape& shape)
      : results(plan.memory.padded_rows<float>(PixelTile::kMaxSize, shape.outputs)),
        convolution(plan, shape) {}

  Rows<float> results;
  ConvolutionScratch convolution;
};

FeatureMap place_map(std::span<std::byte> room, bool at_front, GridSize size, size_t channels) {
  MemoryPlan plan(at_front ? room : room.last(FeatureMap::bytes_needed(size, channels)));
  return {plan, size, channels};
}

FramedPhoto place_photo(std::span<std::byte> room, GridSize size) {
  MemoryPlan plan(room);
  return {plan, size};
}

}  // namespace

ResNetMemory::ResNetMemory(GridSize photo) : size_(photo.strided(ResNetStem::kStride)) {
  MemoryPlan counter;
  static_cast<void>(FramedPhoto(counter, photo));
  photo_bytes_ = counter.bytes_needed();
}

void ResNetMemory::add(const ResidualBlock& block) {
  const size_t x = FeatureMap::bytes_needed(size_, block.first.inputs);
  const size_t middle = FeatureMap::bytes_needed(block.middle_size(size_), block.first.outputs);
  size_ = block.output_size(size_);
  output_bytes_ = FeatureMap::bytes_needed(size_, block.outputs());
  const size_t beside_x =
      std::max(std::exchange(photo_bytes_, 0), saturating_add(middle, block.shortcut ? output_bytes_ : 0));
  peak_bytes_ = std::max(peak_bytes_, saturating_add(x, beside_x));
}

ResNetRun::ResNetRun(const ResNet& resnet, GridSize photo, std::span<std::byte> memory)
    : resnet_(resnet),
      memory_(memory),
      x_(place_map(memory, x_at_front_, photo.strided(ResNetStem::kStride), resnet.stem.outputs)),
      photo_(place_photo(beside_x(), photo)) {}

std::span<std::byte> ResNetRun::beside_x() const {
  const size_t rest = memory_.size() - FeatureMap::bytes_needed(x_.size, x_.channels);
  return x_at_front_ ? memory_.last(rest) : memory_.first(rest);
}

// Whether the input of a block, or after the last one that of the projection, is multiplied in 7 bits.
bool ResNetRun::needs_seven_bit_pixels(size_t block) const {
  return block < resnet_.blocks.size() ? resnet_.blocks[block].needs_seven_bit_pixels()
                                       : resnet_.projection.needs_seven_bit_pixels();
}

bool ResNetRun::run(const Team& team) {
  const KernelSet& kernels = team.leader().kernels;
  x_.round_for(kernels, needs_seven_bit_pixels(0));
  if (!run_stem(resnet_.stem, photo_, x_, team)) return false;
  for (size_t i = 0; i < resnet_.blocks.size(); ++i) {
    const ResidualBlock& block = resnet_.blocks[i];
    FeatureMap middle = place_map(beside_x(), x_at_front_, block.middle_size(x_.size), block.first.outputs);
    FeatureMap y =
        block.shortcut ? place_map(memory_, !x_at_front_, block.output_size(x_.size), block.outputs()) : x_;
    middle.round_for(kernels, block.second.needs_seven_bit_pixels());
    y.round_for(kernels, needs_seven_bit_pixels(i + 1));
    if (!run_block(block, x_, middle, y, team)) return false;
    x_ = y;
    if (block.shortcut) x_at_front_ = !x_at_front_;
  }
  return true;
}

void ResNetRun::project(Rows<float> tokens, const Team& team) const {
  const Convolution& projection = resnet_.projection;
  const PixelTiling tiling(projection, x_.size, team.size());
  team.for_each_index(tiling.tiles, [&](size_t index, Worker& worker) {
    const auto scratch = worker.scratch<ProjectionScratch>(projection);
    const PixelTile tile =
        convolve_tile(projection, x_, tiling, index, scratch.results, scratch.convolution, worker);
    for (size_t i = 0; i < tile.size; ++i)
      std::copy_n(scratch.results[i], projection.outputs, tokens[tile.indices[i]]);
  });
}

void plan_projection_scratch(const ScratchPlan& plan, const ConvolutionShape& projection) {
  static_cast<void>(ProjectionScratch(plan, projection));
}

}  // namespace enc8::detail
