#include "nn/resnet_stem.h"

#include <algorithm>
#include <cstring>

namespace enc8::detail {
namespace {

// A tile of pooled pixels. Its first row and column of convolved ones are computed by its neighbours too.
constexpr GridSize kTile = {16, 29};
constexpr size_t kConvolvedWidth = 2 * kTile.width + 1;

// Each column of convolved pixels has a *strip*, with the *run* of 7 pixels that it reads from each of the
// photo's rows. A pixel's inputs are then 7 consecutive runs, of which it shares 5 with the pixel above.
constexpr size_t kRunBytes = 3 * ResNetStem::kKernel;
constexpr size_t kStripRuns = 2 * (2 * kTile.height) + ResNetStem::kKernel;

// A run is copied in whole words. What follows it is overwritten by the next, or is padding.
using Run = std::array<uint64_t, divide_up(kRunBytes, sizeof(uint64_t))>;

struct Scratch {
  Scratch(const ScratchPlan& plan, size_t channels)
      : strips({plan.memory, plan.kernels, kConvolvedWidth}, kStripRuns * kRunBytes + 64),
        convolved(plan.memory.padded_rows<float>(3 * kConvolvedWidth, channels)),
        pooled(plan.memory.padded_rows<float>(kTile.width, channels)) {
    strips.plan_spare({plan.memory, plan.kernels, kConvolvedWidth}, ResNetStem::kDepth);
  }

  // The last three rows are kept.
  Rows<float> convolved_row(size_t y) const { return convolved.from(y % 3 * kConvolvedWidth); }

  ProductScratch strips;
  Rows<float> convolved;
  Rows<float> pooled;
};

struct Range {
  // The convolved pixels that the pooled ones of this range read, of the `length` that there are.
  Range pooled_from(size_t length) const {
    return {std::max<size_t>(2 * first, 1) - 1, std::min(2 * end, length)};
  }

  size_t first, end;
};

void fill_strips(const FramedPhoto& photo, Range rows, Range columns, const ByteRows& strips,
                 bool to_signed) {
  const uint64_t flip = to_signed ? 0x8080808080808080 : 0;
  const size_t runs = 2 * (rows.end - 1 - rows.first) + ResNetStem::kKernel;
  for (size_t x = columns.first; x < columns.end; ++x) {
    const Rows<const uint8_t> window = photo.window(rows.first, x);
    uint8_t* const strip = strips.bytes[x - columns.first];
    for (size_t row = 0; row < runs; ++row) {
      for (size_t i = 0; i < sizeof(Run); i += sizeof flip) {
        uint64_t word = 0;
        std::memcpy(&word, window[row] + i, sizeof word);
        word ^= flip;
        std::memcpy(strip + row * kRunBytes + i, &word, sizeof word);
      }
    }
    strips.scales[x - columns.first] = {to_signed ? -128 : 0, 1};
  }
}

void run_tile(const ResNetStem& stem, const FramedPhoto& photo, Range rows, Range columns,
              const FeatureMap& out, Worker& worker) {
  const auto scratch = worker.scratch<Scratch>(out.channels);
  const ConvolutionKernels& kernels = convolution_kernels(*worker.kernels.rows);
  const Rectifier rectify(worker, out.channels, out.seven_bits);
  const GridSize convolved = photo.size().strided(2);
  const Range all_rows = rows.pooled_from(convolved.height),
              all_columns = columns.pooled_from(convolved.width);
  fill_strips(photo, all_rows, all_columns, scratch.strips.rows, worker.kernels.gemm->signed_rows);
  worker.stopwatch.lap(Stage::kPixels);

  ProductScratch inputs = scratch.strips;
  size_t next_row = all_rows.first;
  for (size_t y = rows.first; y < rows.end; ++y) {
    const Range down = Range{y, y + 1}.pooled_from(convolved.height);
    for (; next_row < down.end; ++next_row, inputs.rows.bytes.first += 2 * kRunBytes) {
      multiply_rows(stem.linear, inputs, 0, all_columns.end - all_columns.first,
                    scratch.convolved_row(next_row), worker, Stage::kConvolve);
    }

    for (size_t x = columns.first; x < columns.end; ++x) {
      const Range across = Range{x, x + 1}.pooled_from(convolved.width);
      std::array<const float*, 9> window;
      size_t count = 0;
      for (size_t i = down.first; i < down.end; ++i) {
        for (size_t j = across.first; j < across.end; ++j)
          window[count++] = scratch.convolved_row(i)[j - all_columns.first];
      }
      kernels.maximum({window.data(), count}, out.channels, scratch.pooled[x - columns.first]);
    }
    rectify(scratch.pooled, columns.end - columns.first, out.pixels.from(y * out.size.width + columns.first));
    worker.stopwatch.lap(Stage::kPixels);
  }
}

}  // namespace

// The last run is read a little past the end.
FramedPhoto::FramedPhoto(MemoryPlan& memory, GridSize size)
    : size_(size),
      framed_{
          memory.array<uint8_t>(3 * (size.width + 2 * kMargin) * (size.height + 2 * kMargin) + sizeof(Run)),
          3 * (size.width + 2 * kMargin)} {}

void FramedPhoto::paint_margin(const std::array<uint8_t, 3>& colour) const {
  const auto paint = [&](size_t y, size_t first, size_t count) {
    for (size_t x = first; x < first + count; ++x) std::ranges::copy(colour, framed_[y] + 3 * x);
  };
  for (size_t y = 0; y < size_.height + 2 * kMargin; ++y) {
    const bool beside_photo = y >= kMargin && y < kMargin + size_.height;
    paint(y, 0, beside_photo ? kMargin : kMargin + size_.width);
    paint(y, kMargin + size_.width, kMargin);
  }
}

void plan_stem_scratch(const ScratchPlan& plan, const ResNetStem& stem) {
  static_cast<void>(Scratch(plan, stem.outputs));
}

bool run_stem(const ResNetStem& stem, const FramedPhoto& photo, const FeatureMap& out, const Team& team) {
  photo.paint_margin(stem.mean);
  const size_t down = divide_up(out.size.height, kTile.height),
               across = divide_up(out.size.width, kTile.width);
  return team.for_each_index(down * across, [&](size_t index, Worker& worker) {
    const size_t y = index / across * kTile.height, x = index % across * kTile.width;
    run_tile(stem, photo, {y, std::min(y + kTile.height, out.size.height)},
             {x, std::min(x + kTile.width, out.size.width)}, out, worker);
  });
}

}  // namespace enc8::detail
