#include "kernels/dense/tiles.h"

#include <algorithm>
#include <array>

namespace enc8::detail {
namespace {

struct Run {
  size_t count;
  size_t height;
};

// A run, ready to be multiplied by one group of panels.
struct ReadyRun {
  TileKernel kernel;
  size_t count;
  Tile tile;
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
  // Few rows may be cut into lower tiles than they need, because waiting on memory for a line that no tile
  // has prefetched costs more than a low tile does.
  const size_t least_tiles = job.from_memory ? std::min(tiling.prefetching_tiles, job.count) : 1;
  const size_t tiles = std::max(divide_up(job.count, tiling.by_height.size()), least_tiles);
  const std::array<Run, 3> runs = cut_into_runs(tiling, job.count, tiles);
  const size_t panels = divide_up(matrix.outputs, kFilePacking.nr);
  const size_t panel_bytes = kFilePacking.panel_bytes(matrix.inputs);
  const size_t quads = divide_up(matrix.inputs, kFilePacking.kr);

  Rows<std::byte> spare_rows;
  if (tiling.prepare_rows) {
    spare_rows = {job.spare + prepared_panel_bytes(matrix.inputs), prepared_row_bytes(matrix.inputs)};
    size_t row = 0;
    for (const auto [count, height] : runs) {
      for (size_t i = 0; i < count; ++i, row += height)
        tiling.prepare_rows(job.rows.bytes.from(row), height, quads, spare_rows[row]);
    }
  }

  Rows<const std::byte> corrections;  // of each panel
  size_t correction_lines = 0;
  if (matrix.corrections) {
    corrections = {matrix.corrections + seven_bits::correction_offset(tiling.correction, matrix.inputs),
                   seven_bits::panel_correction_bytes(matrix.inputs)};
    const bool wide = tiling.correction == seven_bits::Correction::kWideWinograd;
    correction_lines = wide ? 1 : divide_up(matrix.inputs, seven_bits::kBlock);
  }

  // With few rows, making each run's first tile anew for every group of panels would take a noticeable time.
  // So it is made once, and moved along.
  std::array<TilePanel, 4> group;
  Tile next = {.bytes = job.rows.bytes,
               .prepared = spare_rows,
               .scales = job.rows.scales,
               .panels = group.data(),
               .quads = quads,
               .out = job.out,
               .ahead = 0,
               .ahead_step = job.upcoming.empty()
                                 ? divide_up(tiling.panels * kLine, tiles)
                                 : divide_up(job.upcoming.size() * tiling.panels, panels * tiles * quads)};
  std::array<ReadyRun, 3> ready;
  ReadyRun* end = ready.data();
  for (const auto [count, height] : runs) {
    if (count == 0) continue;
    *end++ = {tiling.by_height[height - 1], count, next};
    next.move_down(count * height);
  }

  auto ahead = reinterpret_cast<uintptr_t>(job.upcoming.data());
  for (size_t first = 0; first < panels; first += tiling.panels) {
    // Past the matrix's edge, the last panel is repeated. Those results land in the padding of `out`.
    const std::byte* panel = nullptr;
    for (size_t i = 0; i < tiling.panels; ++i) {
      const size_t index = std::min(first + i, panels - 1);
      panel = matrix.panels + index * panel_bytes;
      group[i] = {panel + kLine, reinterpret_cast<const float*>(panel + (1 + quads) * kLine),
                  corrections[index]};
      const std::byte* later = corrections[std::min(index + tiling.panels, panels - 1)];
      for (size_t line = 0; line < correction_lines; ++line) __builtin_prefetch(later + line * kLine, 0, 2);
    }
    if (tiling.prepare_weights) {
      tiling.prepare_weights(panel, quads, job.spare);
      group[0].weights = job.spare + kLine;
    }
    // After the last panel comes the next matrix to be used.
    if (job.upcoming.empty()) ahead = reinterpret_cast<uintptr_t>(panel) + panel_bytes;
    for (auto& [kernel, count, tile] : std::span(ready.data(), end)) {
      tile.ahead = ahead;
      kernel(tile, count);
      tile.out.first += tiling.panels * kFilePacking.nr;
      ahead += count * quads * tile.ahead_step;
    }
  }
}

}  // namespace enc8::detail
