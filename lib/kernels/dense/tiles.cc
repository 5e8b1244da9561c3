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

Rows<std::byte> prepare_rows(const Tiling& tiling, const GemmJob& job, std::span<const Run> runs,
                             size_t quads) {
  if (!tiling.prepare_rows) return {};
  const size_t inputs = job.matrix.inputs;
  const Rows<std::byte> prepared = {job.spare + prepared_panel_bytes(inputs), prepared_row_bytes(inputs)};
  size_t row = 0;
  for (const auto [count, height] : runs) {
    for (size_t i = 0; i < count; ++i, row += height)
      tiling.prepare_rows(job.rows.bytes.from(row), height, quads, prepared[row]);
  }
  return prepared;
}

// The order in which panels are taken, and what is prefetched on the way. The last group may repeat a panel,
// and then writes the same results again.
struct Route {
  size_t gap;   // in panels, within a group
  size_t step;  // in panels, to the next group
  // The address to prefetch moves on from `ahead` with a panel's index, with each tile, and with each quad.
  uintptr_t ahead;
  size_t per_panel, per_tile, per_quad;
};

// As a rule a group is neighbouring panels, and all tiles together prefetch the next group.
//
// But a lone tile is bound by how fast its weights come. They come fastest if each line is asked for a fixed
// way ahead, so each of its panels must be followed by the next one that takes its place: a pair has one from
// each half of the matrix. Two tiles of the faster 7-bit kernels do the same where a group outgrows the
// nearest cache, unless the weights come from memory, which would then idle during the second.
Route choose_route(const Tiling& tiling, const GemmJob& job, size_t tiles, size_t panels, size_t quads) {
  constexpr size_t kLeadBytes = 8 << 10, kNearestCacheBytes = 32 << 10;
  const size_t panel_bytes = kFilePacking.panel_bytes(job.matrix.inputs);
  const size_t width = tiling.panels, gap = panels > 1 ? 1 : 0;
  if (!job.upcoming.empty()) {
    const auto upcoming = reinterpret_cast<uintptr_t>(job.upcoming.data());
    const size_t per_panel = job.upcoming.size() / panels, per_quad = divide_up(per_panel, tiles * quads);
    return {gap, width, upcoming, per_panel, quads * per_quad, per_quad};
  }
  const auto start = reinterpret_cast<uintptr_t>(job.matrix.panels);
  const bool outgrows = job.matrix.corrections.first && width * panel_bytes > kNearestCacheBytes;
  if (!tiling.prepare_weights && tiles <= (outgrows && !job.from_memory ? 2 : 1))
    return {panels / width, 1, start + kLeadBytes / width, panel_bytes, 0, kLine};
  const size_t per_quad = divide_up(panel_bytes, tiles * quads);
  return {gap, width, start + width * panel_bytes, panel_bytes, quads * per_quad, per_quad};
}

}  // namespace

void multiply_in_tiles(const Tiling& tiling, const GemmJob& job) {
  const PackedMatrix& matrix = job.matrix;
  const size_t tiles = divide_up(job.count, tiling.by_height.size());
  const std::array<Run, 3> runs = cut_into_runs(tiling, job.count, tiles);
  const size_t panels = divide_up(matrix.outputs, kFilePacking.nr);
  const size_t panel_bytes = kFilePacking.panel_bytes(matrix.inputs);
  const size_t quads = divide_up(matrix.inputs, kFilePacking.kr);
  const Rows<std::byte> prepared = prepare_rows(tiling, job, runs, quads);
  const Rows<const std::byte> corrections = matrix.corrections;

  const Route route = choose_route(tiling, job, tiles, panels, quads);
  const size_t last = panels - 1 - (tiling.panels - 1) * route.gap;
  Tile tile = {.bytes = job.rows.bytes,
               .prepared = prepared,
               .out = job.out,
               .quads = quads,
               .ahead_step = route.per_quad,
               .ahead_per_tile = route.per_tile,
               .panels_gap = route.gap * panel_bytes,
               .corrections_gap = route.gap * corrections.stride,
               .outputs_gap = route.gap * kFilePacking.nr,
               .ahead_gap = route.gap * route.per_panel};
  for (size_t first = 0;; first = std::min(first + route.step, last)) {
    const std::byte* panel = matrix.panels + first * panel_bytes;
    tile.first_panel = {panel + kLine, panel + (1 + quads) * kLine, corrections[first]};
    if (tiling.prepare_weights) {
      tiling.prepare_weights(panel, quads, job.spare);
      tile.first_panel.weights = job.spare + kLine;
    }
    // Those of the group after the next.
    const uintptr_t later =
        reinterpret_cast<uintptr_t>(corrections[first]) + 2 * route.step * corrections.stride;
    for (size_t i = 0; i < corrections.stride; i += kLine) {
      prefetch(later + i);
      if (tiling.panels > 1) prefetch(later + i + tile.corrections_gap);
    }

    tile.bytes.first = job.rows.bytes.first;
    tile.prepared.first = prepared.first;
    tile.scales = job.rows.scales;
    tile.out.first = job.out.first + first * kFilePacking.nr;
    tile.ahead = route.ahead + first * route.per_panel;
    for (const auto [count, height] : runs) {
      if (count != 0) tiling.by_height[height - 1](tile, count);
    }
    if (first == last) return;
  }
}

}  // namespace enc8::detail
