#include "kernels/dense/tiles.h"

#include <algorithm>
#include <array>

namespace enc8::detail {
namespace {

struct Run {
  size_t count;
  size_t height;
};

// Tiles of nearly even height, because a low one cannot hide the latency of its sums. Only the last may end
// within a group of rows.
std::array<Run, 3> cut_into_runs(const Tiling& tiling, size_t rows, size_t tiles) {
  const size_t groups = tiling.row_group == 1 ? rows : divide_up(rows, tiling.row_group);
  const Run low = {tiles - groups % tiles, groups / tiles * tiling.row_group};
  const Run high = {groups % tiles, low.height + tiling.row_group};
  const size_t lacking = groups * tiling.row_group - rows;
  const Run last = {lacking != 0, low.height - lacking};
  return {high, Run{low.count - last.count, low.height}, last};
}

}  // namespace

void multiply_in_tiles(const Tiling& tiling, const GemmJob& job) {
  const PackedMatrix& matrix = job.matrix;
  const size_t tiles = divide_up(job.count, tiling.by_height.size());
  const std::array<Run, 3> runs = cut_into_runs(tiling, job.count, tiles);
  const size_t panels = divide_up(matrix.outputs, kFilePacking.nr);
  const size_t panel_bytes = kFilePacking.panel_bytes(matrix.inputs);
  const size_t quads = divide_up(matrix.inputs, kFilePacking.kr);

  std::byte* const spare_weights = job.spare;
  Rows<std::byte> spare_rows;
  if (tiling.prepare_rows) {
    spare_rows = {job.spare + prepared_panel_bytes(matrix.inputs), prepared_row_bytes(matrix.inputs)};
    size_t row = 0;
    for (const auto [count, height] : runs) {
      for (size_t i = 0; i < count; ++i, row += height)
        tiling.prepare_rows(job.rows.bytes.from(row), height, quads, spare_rows[row]);
    }
  }

  const auto corrections_of = [&](size_t index) -> const std::byte* {
    if (!matrix.corrections) return nullptr;
    return matrix.corrections + index * seven_bits::panel_correction_bytes(matrix.inputs) +
           seven_bits::correction_offset(tiling.correction, matrix.inputs);
  };
  const size_t correction_lines = tiling.correction == seven_bits::Correction::kWideWinograd
                                      ? 1
                                      : divide_up(matrix.inputs, seven_bits::kBlock);

  auto ahead = reinterpret_cast<uintptr_t>(job.upcoming.data());
  const size_t ahead_step = job.upcoming.empty()
                                ? divide_up(tiling.panels * kLine, tiles)
                                : divide_up(job.upcoming.size() * tiling.panels, panels * tiles * quads);
  std::array<TilePanel, 4> group;
  for (size_t first = 0; first < panels; first += tiling.panels) {
    // Past the matrix's edge, the last panel is repeated. Those results land in the padding of `out`.
    const std::byte* panel = nullptr;
    for (size_t i = 0; i < tiling.panels; ++i) {
      const size_t index = std::min(first + i, panels - 1);
      panel = matrix.panels + index * panel_bytes;
      group[i] = {panel + kLine, reinterpret_cast<const float*>(panel + (1 + quads) * kLine),
                  corrections_of(index)};
      if (!matrix.corrections || index + tiling.panels >= panels) continue;
      const std::byte* next = corrections_of(index + tiling.panels);
      for (size_t line = 0; line < correction_lines; ++line) __builtin_prefetch(next + line * kLine, 0, 2);
    }
    if (tiling.prepare_weights) {
      tiling.prepare_weights(panel, quads, spare_weights);
      group[0].weights = spare_weights + kLine;
    }
    // After the last panel comes the next matrix to be used.
    if (job.upcoming.empty()) ahead = reinterpret_cast<uintptr_t>(panel) + panel_bytes;
    size_t row = 0;
    for (const auto [count, height] : runs) {
      if (count == 0) continue;
      const Tile tile = {.bytes = job.rows.bytes.from(row),
                         .prepared = spare_rows.from(row),
                         .scales = job.rows.scales + row,
                         .panels = group.data(),
                         .quads = quads,
                         .out = job.out.from(row, first * kFilePacking.nr),
                         .ahead = ahead,
                         .ahead_step = ahead_step};
      tiling.by_height[height - 1](tile, count);
      row += count * height;
      ahead += count * quads * ahead_step;
    }
  }
}

}  // namespace enc8::detail
