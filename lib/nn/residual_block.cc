#include "nn/residual_block.h"

#include <algorithm>

namespace enc8::detail {
namespace {

struct FirstScratch {
  FirstScratch(const ScratchPlan& plan, const ResidualBlock& block)
      : results(plan.memory.padded_rows<float>(PixelTile::kMaxSize, block.first.outputs)),
        convolution(plan, block.first) {}

  Rows<float> results;
  ConvolutionScratch convolution;
};

// A tile goes through the second convolution whole, and then through the rest `step` pixels at a time.
struct SecondScratch {
  SecondScratch(const ScratchPlan& plan, const ResidualBlock& block)
      : step(block.third ? pixels_at_once(*block.third) : PixelTile::kMaxSize),
        results(plan.memory.padded_rows<float>(PixelTile::kMaxSize, block.second.outputs)) {
    MemoryPlan& memory = plan.memory;
    memory.overlay([&] { second = ConvolutionScratch(plan, block.second); },
                   [&] {
                     if (block.third) {
                       third = ConvolutionScratch(plan, *block.third);
                       third_results = memory.padded_rows<float>(step, block.outputs());
                     }
                     if (block.shortcut) {
                       shortcut = ConvolutionScratch(plan, *block.shortcut);
                       shortcut_results = memory.padded_rows<float>(step, block.outputs());
                     }
                   });
  }

  size_t step;
  Rows<float> results, third_results, shortcut_results;
  ConvolutionScratch second, third, shortcut;
};

void first_pass(const ResidualBlock& block, const FeatureMap& x, const FeatureMap& middle,
                const PixelTiling& tiling, size_t index, Worker& worker) {
  const auto scratch = worker.scratch<FirstScratch>(block);
  const PixelTile tile =
      convolve_tile(block.first, x, tiling, index, scratch.results, scratch.convolution, worker);
  const Rectifier rectify(worker, middle.channels, middle.seven_bits);
  for_each_pixel_run(tile.pixels(), [&](size_t first, size_t count) {
    rectify(scratch.results.from(first), count, middle.pixels.from(tile.indices[first]));
  });
  worker.stopwatch.lap(Stage::kPixels);
}

// third(relu(rows))
Rows<float> expand(const Convolution& third, Rows<float> rows, size_t count, const SecondScratch& scratch,
                   Worker& worker) {
  const Rectifier rectify(worker, third.inputs, third.needs_seven_bit_pixels());
  rectify(rows, count, scratch.third.product.rows);
  worker.stopwatch.lap(Stage::kPixels);
  multiply_rows(third.linears.front(), scratch.third.product, 0, count, scratch.third_results, worker,
                Stage::kConvolve);
  return scratch.third_results;
}

// y = relu(rows + shortcut(x)). Without a convolution in the shortcut, y is x.
void add_shortcut(const ResidualBlock& block, Rows<float> rows, std::span<const uint32_t> pixels,
                  const FeatureMap& x, const FeatureMap& y, const SecondScratch& scratch, Worker& worker) {
  if (block.shortcut) {
    convolve_pixels(*block.shortcut, x, pixels, scratch.shortcut_results, scratch.shortcut, worker);
    for (size_t i = 0; i < pixels.size(); ++i)
      worker.kernels.rows->add(rows[i], scratch.shortcut_results[i], y.channels, rows[i]);
  }
  const Rectifier rectify(worker, y.channels, y.seven_bits);
  for_each_pixel_run(pixels, [&](size_t first, size_t count) {
    rectify(rows.from(first), count, y.pixels.from(pixels[first]), block.shortcut ? nullptr : &x.code);
  });
  worker.stopwatch.lap(Stage::kPixels);
}

void second_pass(const ResidualBlock& block, const FeatureMap& x, const FeatureMap& middle,
                 const FeatureMap& y, const PixelTiling& tiling, size_t index, Worker& worker) {
  const auto scratch = worker.scratch<SecondScratch>(block);
  const PixelTile tile =
      convolve_tile(block.second, middle, tiling, index, scratch.results, scratch.second, worker);
  for (size_t first = 0; first < tile.size; first += scratch.step) {
    const size_t count = std::min(scratch.step, tile.size - first);
    Rows<float> rows = scratch.results.from(first);
    if (block.third) rows = expand(*block.third, rows, count, scratch, worker);
    add_shortcut(block, rows, tile.pixels().subspan(first, count), x, y, scratch, worker);
  }
}

}  // namespace

void plan_block_scratch(const ScratchPlan& plan, const ResidualBlock& block) {
  plan.memory.overlay([&] { static_cast<void>(FirstScratch(plan, block)); },
                      [&] { static_cast<void>(SecondScratch(plan, block)); });
}

bool run_block(const ResidualBlock& block, const FeatureMap& x, const FeatureMap& middle, const FeatureMap& y,
               const Team& team) {
  const PixelTiling first(block.first, middle.size, team.size());
  const PixelTiling second(block.second, y.size, team.size());
  return team.for_each_index(first.tiles, [&](size_t i, Worker& worker) {
    first_pass(block, x, middle, first, i, worker);
  }) && team.for_each_index(second.tiles, [&](size_t i, Worker& worker) {
    second_pass(block, x, middle, y, second, i, worker);
  });
}

}  // namespace enc8::detail
