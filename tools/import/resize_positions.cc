#include "import/resize_positions.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace enc8::tools {
namespace {

// Keys' cubic, whose slope at 1 is `a`.
double cubic(double distance, double a) {
  const double x = std::abs(distance);
  if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

// How much each of `from` cells gives to the cell at `index` of `to`. PyTorch has two filters. The plain one
// repeats the edge. The one that antialiases is Pillow's: it widens as the grid shrinks, and ends at the
// edge.
std::vector<double> cell_shares(size_t from, size_t to, size_t index, bool antialias) {
  const double scale = static_cast<double>(from) / static_cast<double>(to);
  const double centre = (static_cast<double>(index) + 0.5) * scale - 0.5;
  const double stretch = antialias ? std::max(scale, 1.0) : 1;
  const auto last = static_cast<ptrdiff_t>(from) - 1, reach = static_cast<ptrdiff_t>(2 * stretch) + 2;
  const auto middle = static_cast<ptrdiff_t>(centre);

  std::vector<double> shares(from);
  double total = 0;
  for (ptrdiff_t cell = middle - reach; cell <= middle + reach; ++cell) {
    if (antialias && (cell < 0 || cell > last)) continue;
    const double share = cubic((static_cast<double>(cell) - centre) / stretch, antialias ? -0.5 : -0.75);
    shares[std::clamp<ptrdiff_t>(cell, 0, last)] += share;
    total += share;
  }
  for (double& share : shares) share /= total;
  return shares;
}

// Resizes each line of `from` cells to `to`, and transposes the grid.
Matrix resize_lines(const Matrix& cells, size_t from, size_t to, bool antialias) {
  const size_t lines = cells.rows / from;
  Matrix result(to * lines, cells.columns);
  for (size_t index = 0; index < to; ++index) {
    const std::vector<double> shares = cell_shares(from, to, index, antialias);
    for (size_t cell = 0; cell < from; ++cell) {
      const auto share = static_cast<float>(shares[cell]);
      for (size_t line = 0; share != 0 && line < lines; ++line) {
        const std::span<float> sum = result.row(index * lines + line);
        std::ranges::transform(sum, cells.row(line * from + cell), sum.begin(),
                               [=](float total, float value) { return total + share * value; });
      }
    }
  }
  return result;
}

}  // namespace

Matrix resize_positions(const Matrix& cells, size_t side, size_t height, size_t width, bool antialias) {
  return resize_lines(resize_lines(cells, side, width, antialias), side, height, antialias);
}

}  // namespace enc8::tools
