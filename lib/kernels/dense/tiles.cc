#include "kernels/dense/tiles.h"

#include <algorithm>

namespace enc8::detail {
namespace {

// Tiles of even height, because a low one cannot hide the latency of its sums.
class RowTiles {
 public:
  RowTiles(const Tiling& tiling, size_t rows) : rows_(rows), group_(tiling.row_group) {
    const size_t groups = divide_up(rows, group_);
    count_ = divide_up(rows, tiling.by_height.size());
    low_ = groups / count_ * group_;
    high_tiles_ = groups % count_;
  }

  size_t count() const { return count_; }

  // Calls visit(first row, height).
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (size_t tile = 0, row = 0; tile < count_; ++tile) {
      const size_t height = std::min(tile < high_tiles_ ? low_ + group_ : low_, rows_ - row);
      visit(row, height);
      row += height;
    }
  }

 private:
  size_t rows_, group_, count_, low_, high_tiles_;
};

}  // namespace

void multiply_in_tiles(const Tiling& tiling, const GemmJob& job) {
  const PackedMatrix& matrix = job.matrix;
  const RowTiles tiles(tiling, job.count);
  const size_t panels = divide_up(matrix.outputs, kFilePacking.nr);
  const size_t panel_bytes = kFilePacking.panel_bytes(matrix.inputs);
  const size_t quads = divide_up(matrix.inputs, kFilePacking.kr);

  std::byte* const spare_weights = job.spare;
  const Rows<std::byte> spare_rows = {job.spare + prepared_panel_bytes(matrix.inputs),
                                      prepared_row_bytes(matrix.inputs)};
  if (tiling.prepare_rows) {
    tiles.for_each([&](size_t row, size_t height) {
      tiling.prepare_rows(job.rows.bytes.from(row), height, quads, spare_rows[row]);
    });
  }

  const auto corrections_of = [&](size_t index) -> const std::byte* {
    if (!matrix.corrections) return nullptr;
    return matrix.corrections + index * seven_bits::panel_correction_bytes(matrix.inputs) +
           seven_bits::correction_offset(tiling.correction, matrix.inputs);
  };
  const size_t correction_lines = tiling.correction == seven_bits::Correction::kWideWinograd
                                      ? 1
                                      : divide_up(matrix.inputs, seven_bits::kBlock);

  Tile tile = {.quads = quads, .ahead_step = divide_up(tiling.panels * kLine, tiles.count())};
  for (size_t first = 0; first < panels; first += tiling.panels) {
    // Past the matrix's edge, the last panel is repeated. Those results land in the padding of `out`.
    const std::byte* panel = nullptr;
    for (size_t i = 0; i < tiling.panels; ++i) {
      const size_t index = std::min(first + i, panels - 1);
      panel = matrix.panels + index * panel_bytes;
      tile.panels[i] = {panel + kLine, reinterpret_cast<const float*>(panel + (1 + quads) * kLine),
                        corrections_of(index)};
      if (!matrix.corrections || index + tiling.panels >= panels) continue;
      const std::byte* next = corrections_of(index + tiling.panels);
      for (size_t line = 0; line < correction_lines; ++line) __builtin_prefetch(next + line * kLine, 0, 2);
    }
    if (tiling.prepare_weights) {
      tiling.prepare_weights(panel, quads, spare_weights);
      tile.panels[0].weights = spare_weights + kLine;
    }
    // After the last panel comes the next matrix to be used.
    tile.ahead = reinterpret_cast<uintptr_t>(panel) + panel_bytes;
    tiles.for_each([&](size_t row, size_t height) {
      tile.bytes = job.rows.bytes.from(row);
      tile.prepared = tiling.prepare_rows ? spare_rows[row] : nullptr;
      tile.scales = job.rows.scales + row;
      tile.out = job.out.from(row, first * kFilePacking.nr);
      tiling.by_height[height - 1](tile);
      tile.ahead += quads * tile.ahead_step;
    });
  }
}

}  // namespace enc8::detail
