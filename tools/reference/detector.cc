#include "reference/detector.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "io/error.h"
#include "reference/arithmetic.h"
#include "reference/layer.h"
#include "reference/reference.h"
#include "reference/resnet.h"

namespace enc8::tools {
namespace {

FeatureMap normalized(std::span<const uint8_t> rgb, size_t width, size_t height,
                      const PhotoPreparation& preparation) {
  FeatureMap photo(height, width, 3);
  for (size_t i = 0; i < photo.cells.values.size(); ++i)
    photo.cells.values[i] =
        (static_cast<float>(rgb[i]) - preparation.mean.at(i % 3)) / preparation.deviation.at(i % 3);
  return photo;
}

// A row for each place along an axis of the grid.
Matrix sine_table(size_t places, size_t channels) {
  Matrix table(places, channels);
  for (size_t place = 0; place < places; ++place) {
    const double turn = static_cast<double>(place + 1) / (static_cast<double>(places) + 1e-6);
    for (size_t i = 0; i < channels; ++i) {
      const double period = std::pow(1e4, static_cast<double>(i - i % 2) / static_cast<double>(channels));
      const double angle = 2 * std::numbers::pi * turn / period;
      table.row(place)[i] = static_cast<float>(i % 2 == 0 ? std::sin(angle) : std::cos(angle));
    }
  }
  return table;
}

// Sine positions have the row's half first, and learned ones the column's.
Matrix grid_positions(const Config& config, const FloatDetector& detector, size_t height, size_t width) {
  const bool learned = config.positions == PositionKind::kLearned2d;
  const size_t half = config.width / 2;
  const Matrix rows = learned ? detector.row_positions.read() : sine_table(height, half);
  const Matrix columns = learned ? detector.column_positions.read() : sine_table(width, half);
  if (height > rows.rows || width > columns.rows) {
    throw Error("the photo makes a grid of ", width, " x ", height,
                " cells, and the model has positions for ", columns.rows, " x ", rows.rows);
  }
  Matrix positions(height * width, config.width);
  for (size_t cell = 0; cell < positions.rows; ++cell) {
    std::ranges::copy(rows.row(cell / width), positions.row(cell).subspan(learned ? half : 0).begin());
    std::ranges::copy(columns.row(cell % width), positions.row(cell).subspan(learned ? 0 : half).begin());
  }
  return positions;
}

Matrix encode(const FloatModel& model, Matrix x, const Matrix& positions) {
  const Shape shape = {1, x.rows, x.columns};
  const Inputs inputs = {
      .src = {x.values, shape}, .pos = {positions.values, shape}, .layout = Layout::kBatchFirst};
  x.values = run_reference(model, inputs).output;
  return x;
}

Matrix decode(const Config& config, const FloatDetector& detector, const Matrix& memory,
              const Matrix& positions) {
  const Matrix queries = detector.queries.read(), placed_memory = memory + positions;
  Matrix x(queries.rows, queries.columns);
  for (const FloatLayer& layer : detector.layers) {
    x = sublayer(x, layer.attention.norm, config, [&](const Matrix& in) {
      return attend(in + queries, in + queries, in, layer.attention, detector.heads);
    });
    if (const std::optional<FloatAttention>& cross = layer.cross_attention) {
      x = sublayer(x, cross->norm, config, [&](const Matrix& in) {
        return attend(in + queries, placed_memory, memory, *cross, detector.heads);
      });
    }
    x = feed_forward_sublayer(x, layer.feed_forward, config);
  }
  return layer_norm(x, detector.final_norm, config.epsilon);
}

Matrix predict_boxes(const Matrix& decoded, const std::array<Affine, 3>& layers) {
  const Matrix first = activated(linear(decoded, layers[0]), Activation::kRelu);
  Matrix boxes = linear(activated(linear(first, layers[1]), Activation::kRelu), layers[2]);
  for (float& value : boxes.values) value = 1 / (1 + std::exp(-value));
  return boxes;
}

}  // namespace

ReferenceDetection run_reference_detector(const FloatModel& model, std::span<const uint8_t> rgb, size_t width,
                                          size_t height) {
  if (!model.detector) throw Error("the checkpoint is not that of a whole detector");
  const FloatDetector& detector = *model.detector;

  const FeatureMap grid = run_resnet(normalized(rgb, width, height, detector.preparation), detector);
  const Matrix projected = linear(grid.cells, detector.projection);
  const Matrix positions = grid_positions(model.config, detector, grid.height, grid.width);
  const Matrix encoded = encode(model, projected, positions);
  const Matrix decoded = decode(model.config, detector, encoded, positions);
  return {.grid_width = grid.width,
          .grid_height = grid.height,
          .projected = projected.values,
          .positions = positions.values,
          .encoded = encoded.values,
          .logits = linear(decoded, detector.classes).values,
          .boxes = predict_boxes(decoded, detector.box).values};
}

}  // namespace enc8::tools
